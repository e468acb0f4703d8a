package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	listings        = 3
	shelvesOnList   = 6
	productsOnShelf = 10
	products        = listings * shelvesOnList * productsOnShelf
	faultShare      = 0.15
	// faultsInARow is what the default of two retries gets past.
	faultsInARow = 2
)

// flakySite is one shop at a port for each spider, so that each has a backoff of its own.
type flakySite struct {
	shops            []*httptest.Server
	requests, broken atomic.Int64
	notices          atomic.Int64

	mu      sync.Mutex
	random  *rand.Rand
	streaks map[string]int
}

func newFlakySite(shops int) *flakySite {
	site := &flakySite{random: rand.New(rand.NewPCG(1, 2)), streaks: map[string]int{}}
	routes := http.NewServeMux()
	routes.Handle("GET /list/{n}", site.flaky(listing))
	routes.Handle("GET /shelf/{n}", site.flaky(shelf))
	routes.HandleFunc("POST /hook", func(http.ResponseWriter, *http.Request) { site.notices.Add(1) })
	for range shops {
		site.shops = append(site.shops, httptest.NewServer(routes))
	}
	return site
}

func (s *flakySite) close() {
	for _, shop := range s.shops {
		shop.Close()
	}
}

func listing(n int) string {
	var page strings.Builder
	for i := range shelvesOnList {
		fmt.Fprintf(&page, `<a class="shelf" href="/shelf/%d">Shelf</a>`, n*shelvesOnList+i)
	}
	fmt.Fprintf(&page, `<a class="next" href="/list/%d">Next</a>`, (n+1)%listings)
	return page.String()
}

// shelf has prices that change every minute, so that diff has work.
func shelf(n int) string {
	var page strings.Builder
	for i := range productsOnShelf {
		fmt.Fprintf(&page, `<article><h2>%d</h2><p>$%d.50</p></article>`, n*productsOnShelf+i, 1+time.Now().Minute()*(i%2))
	}
	return page.String()
}

var faults = []func(w http.ResponseWriter, r *http.Request, page string){
	func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusInternalServerError) },
	func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusServiceUnavailable) },
	func(http.ResponseWriter, *http.Request, string) { panic(http.ErrAbortHandler) },
	func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() },
	func(w http.ResponseWriter, _ *http.Request, page string) {
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		fmt.Fprint(w, page[:len(page)/2])
	},
}

func (s *flakySite) flaky(render func(n int) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.PathValue("n"))
		s.requests.Add(1)
		w.Header().Set("Content-Type", "text/html")
		if fault, broken := s.draw(r.Host + r.URL.Path); broken {
			s.broken.Add(1)
			faults[fault](w, r, render(n))
			return
		}
		fmt.Fprint(w, render(n))
	}
}

func (s *flakySite) draw(url string) (fault int, broken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streaks[url] == faultsInARow || s.random.Float64() >= faultShare {
		delete(s.streaks, url)
		return 0, false
	}
	s.streaks[url]++
	return s.random.IntN(len(faults)), true
}
