package site

import (
	"context"
	"net/http"
)

// ServeHTTP routes a request. Every route that takes GET also takes HEAD.
func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodHead {
		ctx, stop := context.WithCancel(r.Context())
		defer stop()
		w, r = headWriter{w, stop}, r.WithContext(ctx)
		r.Method = http.MethodGet
	}
	s.Echo.ServeHTTP(w, r)
}

// headWriter sends the headers when the body begins, and then stops the work on a long file or a stream.
type headWriter struct {
	http.ResponseWriter
	stop context.CancelFunc
}

func (h headWriter) Write(body []byte) (int, error) {
	h.stop()
	return len(body), http.NewResponseController(h.ResponseWriter).Flush()
}

func (h headWriter) Unwrap() http.ResponseWriter { return h.ResponseWriter }
