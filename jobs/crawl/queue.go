package crawl

import (
	"context"
	"slices"
	"time"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// queueWindow is how many waiting requests are kept in memory. The rest are only in the database.
const queueWindow = 20_000

// task is a pending request, with what this worker knows of it.
type task struct {
	store.Pending
	attempts int
	due      time.Time
	// A task that is done before it is saved never reaches the database.
	saved, done bool
}

// queue hands out a run's pending requests: hosts in turn, and for one host the
// lowest priority first, then the oldest. It serves one goroutine.
type queue struct {
	load    func(ctx context.Context, after store.Place, limit int) ([]store.Pending, error)
	perHost int

	hosts map[string]*hostQueue
	// ready holds the hosts that may have a request to hand out.
	ready []*hostQueue
	// starved holds the hosts whose next requests are on their way into the database.
	starved []*hostQueue
	delayed []*task

	seq      int64
	pending  int64
	active   int
	inMemory int

	unsaved []*task
	done    []store.Place
}

type hostQueue struct {
	name   string
	lanes  []*lane
	active int
	listed bool
}

type lane struct {
	priority int
	waiting  []*task
	// unloaded requests stand behind the waiting ones, after the seq in cursor.
	unloaded int64
	cursor   int64
}

// restore lists the requests that an earlier worker left in the database.
func (q *queue) restore(lanes []store.LaneSize) {
	for _, size := range lanes {
		q.lane(size.Lane).unloaded = size.Count
		q.pending += size.Count
	}
}

// lane finds or makes a lane that is about to gain a request.
func (q *queue) lane(key store.Lane) *lane {
	host := q.hosts[key.Host]
	if host == nil {
		host = &hostQueue{name: key.Host}
		q.hosts[key.Host] = host
	}
	q.list(host)
	i, found := slices.BinarySearchFunc(host.lanes, key.Priority, func(l *lane, priority int) int { return l.priority - priority })
	if !found {
		host.lanes = slices.Insert(host.lanes, i, &lane{priority: key.Priority})
	}
	return host.lanes[i]
}

func (q *queue) list(host *hostQueue) {
	if !host.listed && host.active < q.perHost {
		host.listed = true
		q.ready = append(q.ready, host)
	}
}

func (q *queue) push(request *model.Request) {
	q.seq++
	q.pending++
	t := &task{Pending: store.Pending{Request: request}}
	t.Host, t.Priority, t.Seq = weburl.Authority(request.URL), request.Priority, q.seq
	q.unsaved = append(q.unsaved, t)

	l := q.lane(t.Lane)
	if l.unloaded == 0 && q.inMemory < queueWindow {
		l.waiting = append(l.waiting, t)
		q.inMemory++
		return
	}
	if l.unloaded == 0 {
		l.cursor = t.Seq - 1
	}
	l.unloaded++
}

// next gives a request whose host has room, or nil.
func (q *queue) next(ctx context.Context) (*task, error) {
	for len(q.ready) > 0 {
		host := q.ready[0]
		q.ready, host.listed = q.ready[1:], false
		if len(host.lanes) == 0 {
			q.forgetIfIdle(host)
			continue
		}
		l := host.lanes[0]
		if err := q.refill(ctx, host, l); err != nil {
			return nil, err
		}
		if len(l.waiting) == 0 {
			host.listed = true
			q.starved = append(q.starved, host)
			continue
		}
		t := l.waiting[0]
		l.waiting[0], l.waiting = nil, l.waiting[1:]
		if len(l.waiting) == 0 && l.unloaded == 0 {
			host.lanes = host.lanes[1:]
		}
		q.inMemory--
		q.active++
		host.active++
		q.list(host)
		return t, nil
	}
	return nil, nil
}

func (q *queue) refill(ctx context.Context, host *hostQueue, l *lane) error {
	if len(l.waiting) > 0 {
		return nil
	}
	after := store.Place{Lane: store.Lane{Host: host.name, Priority: l.priority}, Seq: l.cursor}
	loaded, err := q.load(ctx, after, min(max(queueWindow/len(q.hosts), 4), 1000))
	for _, pending := range loaded {
		l.waiting, l.cursor = append(l.waiting, &task{Pending: pending, saved: true}), pending.Seq
	}
	l.unloaded -= int64(len(loaded))
	q.inMemory += len(loaded)
	return err
}

func (q *queue) forgetIfIdle(host *hostQueue) {
	if host.active == 0 {
		delete(q.hosts, host.name)
	}
}

// release frees the host's room that a request from next has held.
func (q *queue) release(t *task) {
	host := q.hosts[t.Host]
	q.active--
	host.active--
	q.list(host)
}

// finish marks a released request as done.
func (q *queue) finish(t *task) {
	q.pending--
	t.done = true
	if t.saved {
		q.done = append(q.done, t.Place)
	}
}

// delay sets a released request aside until wake finds it due.
func (q *queue) delay(t *task, wait time.Duration) {
	t.due = time.Now().Add(wait)
	q.delayed = append(q.delayed, t)
}

// wake puts the delayed requests that are due at the front of their lanes.
func (q *queue) wake(now time.Time) {
	q.delayed = slices.DeleteFunc(q.delayed, func(t *task) bool {
		if t.due.After(now) {
			return false
		}
		l := q.lane(t.Lane)
		l.waiting = slices.Insert(l.waiting, 0, t)
		q.inMemory++
		return true
	})
}

// take moves the queue's changes into a checkpoint.
func (q *queue) take(into *store.Checkpoint) {
	for _, t := range q.unsaved {
		if !t.done {
			t.saved = true
			into.Queued = append(into.Queued, t.Pending)
		}
	}
	into.Done, q.done, q.unsaved = q.done, nil, nil
}

// committed tells the queue that a checkpoint's requests can now be loaded.
func (q *queue) committed() {
	q.ready, q.starved = append(q.ready, q.starved...), nil
}
