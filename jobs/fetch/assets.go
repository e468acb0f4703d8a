package fetch

import (
	"net/http"
	"strings"
	"sync"

	"trawl.example/trawl/model"
)

const maxAssetBytes = 32 << 20

// assets keeps the scripts and styles that the rendered pages of a run share,
// since their tabs share no cache.
type assets struct {
	mu    sync.Mutex
	byKey map[string]*model.Response
	bytes int
}

// get gives a response that must not be changed or recycled.
func (a *assets) get(key string, fetch func() (*model.Response, error)) (*model.Response, error) {
	a.mu.Lock()
	kept := a.byKey[key]
	a.mu.Unlock()
	if kept != nil {
		return kept, nil
	}
	resp, err := fetch()
	if err == nil && isReusable(resp) {
		a.keep(key, resp)
	}
	return resp, err
}

func isReusable(resp *model.Response) bool {
	control := strings.ToLower(resp.Header.Get("Cache-Control"))
	return resp.Status == http.StatusOK && resp.Header["Set-Cookie"] == nil &&
		!strings.Contains(control, "no-store") && !strings.Contains(control, "no-cache")
}

func (a *assets) keep(key string, resp *model.Response) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byKey == nil || a.bytes > maxAssetBytes {
		a.byKey, a.bytes = map[string]*model.Response{}, 0
	}
	a.byKey[key] = resp
	a.bytes += len(key) + cap(resp.Body)
}
