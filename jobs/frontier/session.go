package frontier

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Config is what a run lends its session.
type Config struct {
	Store *store.Store
	Lease store.Lease
	// Run is only read.
	Run *model.Run
	// State is what Take gave for the last checkpoint, or nil.
	State   []byte
	Dial    fetch.DialFunc
	Secrets model.Secrets
	// Warn, if set, takes a line for the run's log. Several goroutines call it.
	Warn func(message string)
}

// Session is one run's use of its frontier. One goroutine calls its methods.
type Session struct {
	plan     *Plan
	config   Config
	reader   store.Reader
	remote   *remote
	progress progress
	changes  store.FrontierChanges
	unsaved  int
}

// progress is a session's state in a checkpoint.
type progress struct {
	Read int64 `json:"read"`
	// Settled counts the links that are done or have failed, and FirstFailures those that never failed before.
	Settled       int64 `json:"settled"`
	FirstFailures int64 `json:"first_failures"`
}

// Open starts or resumes a run's session. An error that is model.ErrBadInput will not pass by itself.
func (p *Plan) Open(ctx context.Context, config Config) (s *Session, err error) {
	if config.Warn == nil {
		config.Warn = func(string) {}
	}
	s = &Session{plan: p, config: config, reader: store.Reader{Lease: config.Lease, Frontier: p.name}}
	if err := model.CheckFrontierName(p.name); err != nil {
		return nil, err
	}
	if p.consume != allSlots {
		s.reader.Slot = p.consume
	}
	if config.State != nil {
		if err := json.Unmarshal(config.State, &s.progress); err != nil {
			return nil, err
		}
	}
	if p.remote != nil {
		s.reader.Frontier = p.remote.localName(p.name)
		if s.remote, err = openRemote(ctx, p, config, s.reader); err != nil {
			return nil, err
		}
	}
	if p.Consumes() {
		err = config.Store.UnreadLinks(ctx, config.Lease, s.progress.Read)
	}
	return s, err
}

// Next reads up to n links from one slot. It takes another slot only when those that the run
// holds are empty. It gives none when there are no more, or the run has read max_links.
func (s *Session) Next(ctx context.Context, n int) ([]model.Request, error) {
	var requests []model.Request
	for len(requests) == 0 && s.plan.Consumes() {
		links, err := s.lease(ctx, int(min(int64(n), s.plan.maxLinks-s.progress.Read)))
		if err != nil || len(links) == 0 {
			return nil, err
		}
		s.progress.Read += int64(len(links))
		for i := range links {
			if request, err := s.plan.requestOf(&links[i]); err == nil {
				requests = append(requests, request)
			} else {
				s.setAside(&links[i], err)
			}
		}
	}
	return requests, nil
}

func (s *Session) lease(ctx context.Context, n int) ([]model.StoredLink, error) {
	if n <= 0 {
		return nil, s.lookAhead(ctx)
	}
	for {
		links, err := s.config.Store.LeaseLinks(ctx, s.reader, s.progress.Read, n)
		if err != nil || len(links) > 0 {
			return links, err
		}
		more := false
		if s.remote != nil {
			if more, err = s.remote.pull(ctx, n); err != nil {
				return nil, err
			}
		}
		if !more {
			return nil, s.explainHeld(ctx)
		}
	}
}

// lookAhead learns whether a remote frontier has more, since Close may not use the network.
func (s *Session) lookAhead(ctx context.Context) error {
	if s.remote == nil || s.plan.followOn == nil {
		return nil
	}
	_, err := s.remote.pull(ctx, 1)
	return err
}

// explainHeld names a run that holds links which this one would have read. A command-line run
// that nobody resumes would hold them for good, so finding nothing else is then an error.
func (s *Session) explainHeld(ctx context.Context) error {
	slots, err := s.config.Store.Slots(ctx, s.reader.Frontier)
	for _, slot := range slots {
		if slot.RunID == 0 || slot.RunID == s.config.Run.ID || slot.Queued+slot.Leased == 0 || s.reader.Slot != "" && s.reader.Slot != slot.Name {
			continue
		}
		holder, err := s.config.Store.RunWithoutBatches(ctx, slot.RunID)
		if err != nil {
			return err
		}
		holds := fmt.Sprintf("Run %d of %s holds slot %s of the frontier %s", holder.ID, holder.Spider, slot.Name, s.plan.name)
		if holder.Origin == model.FromCommandLine && (holder.LeaseUntil == nil || holder.LeaseUntil.Before(time.Now())) {
			if holds += ", and has stopped. Go on with trawl run --resume, or cancel it."; s.progress.Read == 0 {
				return model.Refuse(model.ErrBadInput, "%s", holds)
			}
			s.config.Warn(holds)
		} else if s.progress.Read == 0 {
			s.config.Warn(holds + " until it ends.")
		}
	}
	return err
}

// setAside is for a link that no later run could fetch either.
func (s *Session) setAside(link *model.StoredLink, cause error) {
	s.config.Warn(fmt.Sprintf("Set aside a link of the frontier: %v", cause))
	last := receiptOf(link)
	last.attempts = model.MaxLinkAttempts
	s.settle(last, cause)
}

// Put stores a link with the next checkpoint. An error concerns this link alone.
func (s *Session) Put(ctx context.Context, request model.Request) error {
	slot, err := s.plan.slots.slotOf(ctx, request)
	if err != nil {
		return fmt.Errorf("frontier.slot: %w", err)
	}
	link := linkOf(request)
	if err := link.Check(); err != nil {
		return err
	}
	if s.changes.Added == nil {
		s.changes.Added = map[string][]model.Link{}
	}
	s.changes.Added[slot] = append(s.changes.Added[slot], link)
	s.unsaved += 1 + (len(link.Fingerprint)+len(link.QueueData)+len(link.FingerprintData))/1024
	return nil
}

// Unsaved counts the links that wait for a checkpoint. A large one counts once for each KiB.
func (s *Session) Unsaved() int { return s.unsaved }

// Done settles a link with the next checkpoint. After a failure it goes back to its
// queue for another run, or is set aside if that has happened too often.
func (s *Session) Done(receipt string, failure error) {
	if r, ok := parseReceipt(receipt); ok {
		s.settle(r, failure)
	}
}

func (s *Session) settle(r receipt, failure error) {
	outcome := r.outcome(failure)
	outcome.Error = model.WithoutPassword(s.config.Secrets.Scrub(outcome.Error))
	s.changes.Outcomes = append(s.changes.Outcomes, outcome)
	s.progress.Settled++
	if failure != nil && r.attempts == 0 {
		s.progress.FirstFailures++
	}
}

// Take gives the session's share of a checkpoint: its state, the writes for the same transaction,
// and calls to a remote frontier to make before and after. Any may be nil, and may run on another goroutine.
func (s *Session) Take() (state []byte, inTx func(tx *store.Store) error, before, after func(context.Context) error) {
	state, _ = json.Marshal(s.progress) // numbers always encode
	changes := s.changes
	s.changes, s.unsaved = store.FrontierChanges{}, 0
	if added := changes.Added; s.remote != nil && added != nil {
		// Links go first: sending them twice is harmless, and a page must not be done without them.
		changes.Added, before = nil, func(ctx context.Context) error { return s.remote.push(ctx, added) }
	}
	if s.remote != nil && changes.Outcomes != nil {
		after = s.remote.tryAcknowledge
	}
	if changes.Added != nil || changes.Outcomes != nil {
		inTx = func(tx *store.Store) error {
			// The transaction's own context ends it.
			_, err := tx.ChangeFrontier(context.Background(), s.reader.Frontier, changes)
			return err
		}
	}
	return state, inTx, before, after
}

// Close belongs in the transaction that ends the run, after its last checkpoint.
// It gives back the links that are not done, and says whether to start another run.
func (s *Session) Close(ctx context.Context, tx *store.Store, run *model.Run) (followUp bool, err error) {
	if !s.plan.Consumes() || run.Kind == model.KindRetry {
		return false, nil
	}
	remain, err := tx.LeaveFrontier(ctx, s.reader)
	remain = remain || s.remote != nil && !s.remote.drained.Load()
	return err == nil && remain && s.leadsOn(run), err
}

func (s *Session) leadsOn(run *model.Run) bool {
	// Each link is settled only a few times, so a chain of runs that each settle one must end.
	if run.Kind == model.KindFollowUp && s.progress.Settled == 0 {
		return false
	}
	// Failing only on links that failed before is no sign of an outage, and they must reach their last attempt.
	onlyRepeats := run.Reason == model.ReasonUnreachable && s.progress.Settled > 0 && s.progress.FirstFailures == 0
	return slices.Contains(s.plan.followOn, run.Reason) || onlyRepeats && slices.Contains(s.plan.followOn, model.ReasonFinished)
}
