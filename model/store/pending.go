package store

import (
	"context"
	"encoding/json"

	"trawl.example/trawl/model"
)

// Lane is one queue of a run: the requests of one priority for one host, first in first out.
type Lane struct {
	Host     string
	Priority int
}

// Place is where a pending request stands. Seq grows with each request that a run queues.
type Place struct {
	Lane
	Seq int64
}

// Pending is a request that is not done.
type Pending struct {
	Place
	Request *model.Request
}

// LaneSize says how many requests wait in a lane.
type LaneSize struct {
	Lane  `gorm:"embedded"`
	Count int64
}

// FailedRequest is a page that a run lost, kept so that it can be tried again.
type FailedRequest struct {
	ID      int64
	RunID   int64
	Request model.Request `gorm:"serializer:json"`
	Visit   model.Visit   `gorm:"serializer:json"`
}

func (s *Store) insertPending(ctx context.Context, runID int64, queued []Pending) error {
	values := make([]any, 0, 5*len(queued))
	for _, p := range queued {
		request, err := json.Marshal(p.Request)
		if err != nil {
			return err
		}
		values = append(values, runID, p.Host, p.Priority, p.Seq, request)
	}
	return s.execBulk(ctx, "INSERT INTO pending_requests (run_id, host, priority, seq, request) VALUES ", "", nil, 5, values)
}

func (s *Store) deletePending(ctx context.Context, runID int64, done []Place) error {
	byLane := map[Lane][]any{}
	for _, place := range done {
		byLane[place.Lane] = append(byLane[place.Lane], place.Seq)
	}
	for lane, seqs := range byLane {
		const head = "DELETE FROM pending_requests WHERE run_id = ? AND host = ? AND priority = ? AND seq IN ("
		if err := s.execBulk(ctx, head, ")", []any{runID, lane.Host, lane.Priority}, 1, seqs); err != nil {
			return err
		}
	}
	return nil
}

// Lanes lists a run's lanes that hold requests.
func (s *Store) Lanes(ctx context.Context, runID int64) ([]LaneSize, error) {
	var lanes []LaneSize
	return lanes, s.read(ctx).Raw(
		"SELECT host, priority, COUNT(*) AS count FROM pending_requests WHERE run_id = ? GROUP BY host, priority", runID,
	).Scan(&lanes).Error
}

// PendingAfter loads up to limit requests that stand behind a place in its lane.
func (s *Store) PendingAfter(ctx context.Context, runID int64, after Place, limit int) ([]Pending, error) {
	rows, err := s.read(ctx).Raw(
		"SELECT seq, request FROM pending_requests WHERE run_id = ? AND host = ? AND priority = ? AND seq > ? ORDER BY seq LIMIT ?",
		runID, after.Host, after.Priority, after.Seq, limit).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var loaded []Pending
	for rows.Next() {
		var request []byte
		p := Pending{Place: after, Request: &model.Request{}}
		if err := rows.Scan(&p.Seq, &request); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(request, p.Request); err != nil {
			return nil, err
		}
		loaded = append(loaded, p)
	}
	return loaded, markOutage(rows.Err())
}

// FailedRequests gives up to limit of a run's lost pages, after the one with the given ID.
func (s *Store) FailedRequests(ctx context.Context, runID, after int64, limit int) ([]FailedRequest, error) {
	var failed []FailedRequest
	err := s.read(ctx).Where("run_id = ? AND id > ?", runID, after).Order("id").Limit(limit).Find(&failed).Error
	return failed, err
}
