package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"trawl.example/trawl/jobs/extract"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

// maxSignIns is how often one request may send the run back to sign in.
const maxSignIns = 3

// logins keeps a run signed in to the sites of its login stages.
type logins struct {
	client *fetch.Client
	stages []model.Stage

	mu sync.Mutex
	// count tells a request whether another has signed in since it was sent.
	count atomic.Int64
	// refused is remembered, because trying a wrong password again locks accounts.
	refused error
}

var errNotAccepted = errors.New("the site did not accept the sign-in")

// login runs a login stage of the startup chain.
func (c *crawler) login(ctx context.Context, stage model.Stage) (err error) {
	if c.run.Options.Offline {
		return nil
	}
	if stage.URL, err = weburl.Parse(stage.URL); err != nil {
		return err
	}
	if err := signIn(ctx, c.visitor.client, stage); err != nil {
		return err
	}
	c.visitor.logins.stages = append(c.visitor.logins.stages, stage)
	return nil
}

func signIn(ctx context.Context, client *fetch.Client, stage model.Stage) error {
	page, err := getGood(ctx, client, &model.Request{URL: stage.URL})
	if err != nil {
		return fmt.Errorf("open the sign-in page: %w", err)
	}
	submission, err := extract.Form(page, cmp.Or(stage.Form, "form:has(input[type=password])"), stage.Values)
	if err != nil {
		return fmt.Errorf("fill the sign-in form: %w", err)
	}
	submission.Referrer = page.URL
	if page, err = getGood(ctx, client, &submission); err != nil {
		return fmt.Errorf("%w: %w", errNotAccepted, err)
	}
	if stage.Expect == "" {
		if again, err := extract.Matches(page, "input[type=password]"); err != nil || !again || !samePage(page.URL, stage.URL) {
			return err
		}
		return fmt.Errorf("%w: it showed the form again; check the values", errNotAccepted)
	}
	if accepted, err := extract.Matches(page, stage.Expect); accepted || err != nil {
		return err
	}
	return fmt.Errorf("%w: nothing matches %q on %s; check the values", errNotAccepted, stage.Expect, page.URL)
}

func getGood(ctx context.Context, client *fetch.Client, request *model.Request) (*model.Response, error) {
	response, err := client.Do(ctx, request, fetch.Options{})
	if err != nil {
		return nil, err
	}
	return response, statusError(response.Status, nil)
}

// samePage ignores the query, where sites put the page to return to.
func samePage(a, b string) bool {
	a, _, _ = strings.Cut(a, "?")
	b, _, _ = strings.Cut(b, "?")
	return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/")
}

// signedIn makes a request, and makes it again after signing in if it led to a sign-in page.
func (l *logins) signedIn(ctx context.Context, try func() (*model.Response, error)) (*model.Response, error) {
	for signIns := 0; ; {
		count := l.count.Load()
		response, err := try()
		if err != nil || response.Redirected == nil {
			return response, err
		}
		i := slices.IndexFunc(l.stages, func(stage model.Stage) bool { return samePage(response.URL, stage.URL) })
		if i < 0 {
			return response, nil
		}
		if signIns == maxSignIns {
			return nil, errors.New("the page leads to the sign-in form even after signing in")
		}
		own, err := l.renew(ctx, l.stages[i], count)
		if err != nil {
			return nil, err
		}
		if own {
			signIns++
		}
	}
}

// renew signs in unless another request just has, and reports whether it did so itself.
func (l *logins) renew(ctx context.Context, stage model.Stage, seen int64) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refused != nil || l.count.Load() != seen {
		return false, l.refused
	}
	err := signIn(ctx, l.client, stage)
	if errors.Is(err, errNotAccepted) {
		l.refused = err
	}
	l.count.Add(1)
	return true, err
}
