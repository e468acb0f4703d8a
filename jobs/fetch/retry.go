package fetch

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"trawl.example/trawl/model"
)

const (
	longestBackoff = 30 * time.Second
	// A 429 says "later" and not "broken", so it takes this many to use up one retry.
	refusalsPerRetry = 3
)

// Retry says whether the outcome of Try is worth another attempt, and after what wait.
// Attempts count from 1.
func (c *Client) Retry(resp *model.Response, err error, attempt int, o Options) (wait time.Duration, again bool) {
	retries := *c.crawl.Retries
	switch {
	case err != nil:
		_, again = errors.AsType[passingError](err)
	case o.retries(resp.Status):
		again, wait = true, answer{resp.Status, resp.Header}.retryAfter(time.Now())
		if resp.Status == http.StatusTooManyRequests {
			retries *= refusalsPerRetry
		}
	}
	if !again || attempt > retries {
		return 0, false
	}
	first := 100*time.Millisecond + rand.N(150*time.Millisecond)
	return max(wait, min(first<<min(attempt-1, 10), longestBackoff)), true
}

// retries reports whether a status is a passing fault. The list is Scrapy's.
func (o Options) retries(status int) bool {
	switch status {
	case 408, 429, 500, 502, 503, 504, 522, 524:
		return !slices.Contains(o.Statuses, status)
	}
	return false
}

// retrying calls try until its outcome is final.
func (c *Client) retrying(ctx context.Context, o Options, try func() (*model.Response, error)) (*model.Response, error) {
	for attempt := 1; ; attempt++ {
		resp, err := try()
		wait, again := c.Retry(resp, err, attempt, o)
		if !again {
			return resp, err
		}
		Recycle(resp)
		if model.Sleep(ctx, wait); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}
