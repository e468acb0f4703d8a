package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const probeTime = 5 * time.Second

// Health reports whether the database answers and the job queue is running.
func (s *Service) Health(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	if _, err := s.Store.Workers(ctx); err != nil {
		return fmt.Errorf("the database does not answer: %w", err)
	}
	if s.queue == nil {
		return errors.New("the job queue has not been started")
	}
	select {
	case <-s.queue.client.Stopped():
		return errors.New("the job queue has stopped")
	default:
		return nil
	}
}
