package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// stay is how long a viewer looks at one page.
const stay = 10 * time.Second

var (
	csrfField = regexp.MustCompile(`name="_csrf" value="(\w+)"`)
	runLink   = regexp.MustCompile(`/runs/\d+`)
)

// viewer does what a browser does: it loads a page, and listens to its updates until it leaves.
type viewer struct {
	client         http.Client
	pages, updates int
}

func (v *viewer) browse(ctx context.Context, s *server, number int) error {
	if err := v.signIn(s); err != nil {
		return err
	}
	for turn := number; ctx.Err() == nil; turn++ {
		runs, err := bodyOf(v.client.Get(s.url + "/runs"))
		if err != nil {
			return err
		}
		paths := []string{"/", "/runs", "/spiders", "/spiders/" + spiderName(turn%*spiders)}
		if newest := runLink.Find(runs); newest != nil {
			for _, tab := range []string{"items", "requests", "log"} {
				paths = append(paths, string(newest)+"?tab="+tab)
			}
		}
		if err := v.look(ctx, s.url+paths[turn%len(paths)]); err != nil {
			return err
		}
	}
	return nil
}

func (v *viewer) signIn(s *server) (err error) {
	if v.client.Jar, err = cookiejar.New(nil); err != nil {
		return err
	}
	page, err := bodyOf(v.client.Get(s.url + "/signin"))
	token := csrfField.FindSubmatch(page)
	if token == nil {
		return fmt.Errorf("no sign-in form: %w", err)
	}
	_, err = bodyOf(v.client.PostForm(s.url+"/signin", url.Values{"name": {user}, "password": {password}, "_csrf": {string(token[1])}}))
	return err
}

func (v *viewer) look(ctx context.Context, address string) error {
	if _, err := bodyOf(v.client.Get(address)); err != nil {
		return err
	}
	v.pages++
	ctx, cancel := context.WithTimeout(ctx, stay)
	defer cancel()
	if err := v.listen(ctx, address); ctx.Err() == nil && err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (v *viewer) listen(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "text/event-stream")
	response, err := v.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if kind := response.Header.Get("Content-Type"); !strings.HasPrefix(kind, "text/event-stream") {
		return fmt.Errorf("%s answered %s with %s, and not with events", address, response.Status, kind)
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		if lines.Text() == "event: message" {
			v.updates++
		}
	}
	return lines.Err()
}
