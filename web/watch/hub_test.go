package watch_test

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"trawl.example/trawl/web/watch"
)

// counting polls 1, 2, 3 and so on, up to last.
func counting(polls *int, last int) watch.Poll[int] {
	return func(context.Context) (int, bool, error) {
		*polls++
		return *polls, *polls == last, nil
	}
}

func values(updates iter.Seq[watch.Update[int]], each func()) (seen []int) {
	for update := range updates {
		seen = append(seen, update.Value)
		each()
	}
	return seen
}

func TestViewersShareOnePoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group := watch.NewGroup()
		defer group.Close()
		hub, polls := watch.NewHub[int](group), 0
		var viewers sync.WaitGroup
		for range 10 {
			viewers.Go(func() {
				if seen := values(hub.Watch(t.Context(), "run", counting(&polls, 5)), func() {}); len(seen) != 5 {
					t.Errorf("a viewer saw %v, want five updates", seen)
				}
			})
		}
		if viewers.Wait(); polls != 5 {
			t.Errorf("polled %d times for ten viewers, want 5", polls)
		}
	})
}

func TestASlowViewerSkipsToTheNewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group := watch.NewGroup()
		defer group.Close()
		polls := 0
		seen := values(watch.NewHub[int](group).Watch(t.Context(), "run", counting(&polls, 20)), func() { time.Sleep(time.Minute) })
		if len(seen) != 2 || seen[1] != 20 {
			t.Errorf("saw %v, want the first and the last", seen)
		}
	})
}

func TestPollingStopsWithTheLastViewer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group := watch.NewGroup()
		defer group.Close()
		polls := 0
		for range watch.NewHub[int](group).Watch(t.Context(), "run", counting(&polls, -1)) {
			break
		}
		if time.Sleep(time.Minute); polls != 1 {
			t.Errorf("polled %d times, want 1", polls)
		}
	})
}

func TestAnErrorOrAClosedGroupEndsAWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group, broken, polls := watch.NewGroup(), errors.New("broken"), 0
		hub := watch.NewHub[int](group)
		for update := range hub.Watch(t.Context(), "a", func(context.Context) (int, bool, error) { return 0, false, broken }) {
			if !errors.Is(update.Err, broken) || !update.Last {
				t.Errorf("got %+v, want the error as the last update", update)
			}
		}
		if seen := values(hub.Watch(t.Context(), "b", counting(&polls, -1)), group.Close); len(seen) != 1 {
			t.Errorf("saw %v after the group closed", seen)
		}
	})
}

func TestEveryKindOfLineEndStaysInsideTheData(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if err := watch.NewEvents(w).Send("message", []byte("a\revent: end\r\nb\n\nc")); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	got, _ := io.ReadAll(response.Body)
	if want := "retry: 1000\nevent: message\ndata: a\ndata: event: end\ndata: b\ndata: \ndata: c\n\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
