package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const (
	redrawEvery = 200 * time.Millisecond
	linesShown  = 100
)

// watcher shows a run's log and, on a terminal, a line of its progress.
type watcher struct {
	*call
	store *store.Store
	begun *model.Run
	start time.Time
	// lastLine is the ID of the last log line that was read, and shown counts those printed.
	lastLine int64
	shown    int
}

// watch follows a run until stop is called.
func (c *call) watch(ctx context.Context, s *store.Store, begun *model.Run) (stop func()) {
	w := &watcher{call: c, store: s, begun: begun, start: time.Now()}
	_, drawn := terminal(c.Stderr)
	if _, shared := terminal(c.Stdout); os.Getenv("TERM") == "dumb" || shared && writesItemsOut(begun) {
		drawn = false
	}
	ctx, done := context.WithoutCancel(ctx), make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(redrawEvery):
			}
			if w.showLog(ctx); drawn {
				w.draw(ctx)
			}
		}
	})
	return func() {
		close(done)
		watching.Wait()
		c.console.show("")
		w.showLog(ctx)
	}
}

func (w *watcher) draw(ctx context.Context) {
	if run, err := w.store.RunWithoutBatches(ctx, w.begun.ID); err == nil {
		w.console.show(progressLine(run, run.Pages-w.begun.Pages, time.Since(w.start)))
	}
}

// showLog prints the start of the log. At the debug level, the engine prints all of it.
func (w *watcher) showLog(ctx context.Context) {
	for w.shown < linesShown && !w.log.Enabled(ctx, slog.LevelDebug) {
		lines, _ := w.store.Log(ctx, w.begun.ID, w.lastLine, linesShown)
		if len(lines) == 0 {
			return
		}
		for _, line := range lines {
			if w.lastLine = line.ID; line.At.Before(w.start) || w.shown == linesShown {
				continue
			}
			var level slog.Level
			_ = level.UnmarshalText([]byte(line.Level)) // an unknown level stays info
			w.log.Log(ctx, level, line.Message)
			if w.shown++; w.shown == linesShown {
				w.log.Info("the rest of the log is left out here; --log-level debug shows it all")
			}
		}
	}
}

func progressLine(run *model.Run, newPages int64, took time.Duration) string {
	const width = 20
	done := int(width * run.Visits() / max(run.Visits()+run.Pending, 1))
	return fmt.Sprintf("[%-*s] %s, %s, %s, %s waiting, %.1f pages/s, %s", width, strings.Repeat("#", done),
		model.Count(run.Pages, "page"), model.Count(run.Items, "item"), model.Count(run.Errors, "error"), humanize.Comma(run.Pending),
		float64(newPages)/took.Seconds(), took.Round(time.Second))
}
