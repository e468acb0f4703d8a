package crawl

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

func TestQueueHandsOutEachRequestOnceInOrderPastItsWindow(t *testing.T) {
	s := storetest.Open(t)
	run, lease := storetest.Claimed(t, s, model.Run{Spider: "test"})
	q := queue{perHost: 1, hosts: map[string]*hostQueue{}}
	q.load = func(ctx context.Context, after store.Place, limit int) ([]store.Pending, error) {
		return s.PendingAfter(ctx, run.ID, after, limit)
	}
	commit := func() {
		var checkpoint store.Checkpoint
		q.take(&checkpoint)
		if err := s.Commit(t.Context(), lease, &checkpoint); err != nil {
			t.Fatal(err)
		}
		q.committed()
	}
	r := rand.New(rand.NewPCG(3, 4))
	push := func() {
		q.push(&model.Request{URL: fmt.Sprintf("http://h%d.test/%d", r.IntN(5), q.seq+1), Priority: r.IntN(2)})
	}
	const total = queueWindow + 6000
	for range queueWindow + 3000 {
		push()
	}
	last, handed := map[store.Lane]int64{}, 0
	for q.pending > 0 {
		next, err := q.next(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if next == nil || r.IntN(2000) == 0 {
			commit()
		}
		if next == nil {
			continue
		}
		if next.Seq <= last[next.Lane] || next.Request.URL != fmt.Sprintf("http://%s/%d", next.Host, next.Seq) || q.inMemory > 2*queueWindow {
			t.Fatalf("got %s as %+v after %d, with %d in memory", next.Request.URL, next.Place, last[next.Lane], q.inMemory)
		}
		last[next.Lane] = next.Seq
		q.release(next)
		q.finish(next)
		if handed++; q.seq < total && r.IntN(3) == 0 {
			push()
		}
	}
	commit()
	if lanes, err := s.Lanes(t.Context(), run.ID); handed != total || len(lanes) > 0 || err != nil {
		t.Errorf("handed out %d of %d, and left %v, %v", handed, total, lanes, err)
	}
}
