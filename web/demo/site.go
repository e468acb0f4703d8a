// Package demo is the built-in demo site, on which the example spiders run without a network.
package demo

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Host is the name under which the site is served inside the process.
const Host = "demo.trawl.internal"

// Site is a shop and a town council. Its links are relative, so it can be served under any path.
// Its methods that change it are safe to call while it is being crawled.
type Site struct {
	routes   *http.ServeMux
	server   *http.Server
	listener *pipeListener
	serving  sync.WaitGroup
	// session is the cookie of the one account.
	session string

	mu    sync.Mutex
	state state
}

// state is what a request sees. Changes replace its slices and never write into them.
type state struct {
	products []Product
	removed  []int
	renamed  [][2]string
	now      func() time.Time
	delay    time.Duration
	down     bool
}

// New starts a site. Close it when done.
func New() *Site {
	s := &Site{routes: http.NewServeMux(), listener: newPipeListener(), session: rand.Text()}
	s.state = state{products: catalogue(), now: time.Now}
	for pattern, handler := range map[string]func(*visit){
		"GET /{$}":                   home,
		"GET /robots.txt":            robots,
		"GET /sitemap.xml":           sitemap,
		"GET /shop/{$}":              listing,
		"GET /shop/products/{slug}":  productPage,
		"GET /shop/images/{slug}":    productImage,
		"GET /shop/deals":            deals,
		"GET /api/products":          productsAPI,
		"GET /council/{$}":           meetingList,
		"GET /council/meetings/{id}": meetingPage,
		"GET /council/calendar.ics":  meetingCalendar,
		"GET /login":                 loginForm,
		"POST /login":                s.signIn,
		"GET /orders":                s.orders,
	} {
		s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { handler(&visit{w, r, s.snapshot()}) })
	}
	s.server = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	s.serving.Go(func() { _ = s.server.Serve(s.listener) }) // It ends only through Close.
	return s
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	current := s.snapshot()
	select {
	case <-time.After(current.delay):
	case <-r.Context().Done():
		return
	}
	if current.down {
		http.Error(w, "The demo site is down.", http.StatusInternalServerError)
		return
	}
	s.routes.ServeHTTP(w, r)
}

// Dial connects to the site in memory, whatever the address. It serves as fetch.Guard.Local[Host].
func (s *Site) Dial(ctx context.Context, _, _ string) (net.Conn, error) { return s.listener.dial(ctx) }

// Close ends the connections made by Dial.
func (s *Site) Close() error {
	err := s.server.Close()
	s.serving.Wait()
	return err
}

func (s *Site) snapshot() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

func (s *Site) change(apply func(*state)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply(&s.state)
}

// Products lists what the shop sells now, in the order of its listings.
func (s *Site) Products() []Product { return slices.Clone(s.snapshot().products) }

// Meetings lists what the council shows now, earliest first.
func (s *Site) Meetings() []Meeting { return s.snapshot().meetings() }

// SetPrice changes a product's price.
func (s *Site) SetPrice(id, cents int) {
	s.change(func(now *state) {
		now.products = slices.Clone(now.products)
		if i := slices.IndexFunc(now.products, func(p Product) bool { return p.ID == id }); i >= 0 {
			now.products[i].Cents = cents
		}
	})
}

// RemoveProduct takes a product out of the shop.
func (s *Site) RemoveProduct(id int) {
	s.change(func(now *state) {
		now.products = slices.DeleteFunc(slices.Clone(now.products), func(p Product) bool { return p.ID == id })
	})
}

// RemoveMeeting makes a meeting vanish without notice.
func (s *Site) RemoveMeeting(id int) {
	s.change(func(now *state) { now.removed = append(slices.Clip(now.removed), id) })
}

// RenameClass changes a class on every page, as a redesign would.
func (s *Site) RenameClass(from, to string) {
	s.change(func(now *state) { now.renamed = append(slices.Clip(now.renamed), [2]string{from, to}) })
}

// SetDown makes every request answer 500, or ends that.
func (s *Site) SetDown(down bool) { s.change(func(now *state) { now.down = down }) }

// SetDelay makes every answer wait so long.
func (s *Site) SetDelay(delay time.Duration) { s.change(func(now *state) { now.delay = delay }) }

// SetClock replaces the clock that the meetings' dates follow.
func (s *Site) SetClock(clock func() time.Time) { s.change(func(now *state) { now.now = clock }) }
