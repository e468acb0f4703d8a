package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"trawl.example/bench/server"
)

// stay is how long a viewer looks at one page.
const stay = 10 * time.Second

var runLink = regexp.MustCompile(`/runs/\d+`)

// viewer does what a browser does: it loads a page, and listens to its updates until it leaves.
type viewer struct {
	client         *http.Client
	pages, updates int
}

func (v *viewer) browse(ctx context.Context, s *server.Server, number int) (err error) {
	if v.client, err = s.SignIn(); err != nil {
		return err
	}
	for turn := number; ctx.Err() == nil; turn++ {
		runs, err := server.Body(v.client.Get(s.URL + "/runs"))
		if err != nil {
			return err
		}
		paths := []string{"/", "/runs", "/spiders", "/spiders/" + spiderName(turn%*spiders)}
		if newest := runLink.Find(runs); newest != nil {
			for _, tab := range []string{"items", "requests", "log"} {
				paths = append(paths, string(newest)+"?tab="+tab)
			}
		}
		if err := v.look(ctx, s.URL+paths[turn%len(paths)]); err != nil {
			return err
		}
	}
	return nil
}

func (v *viewer) look(ctx context.Context, address string) error {
	if _, err := server.Body(v.client.Get(address)); err != nil {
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
