package chromium

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
)

// cookieStore is the cookies of one tab.
type cookieStore struct {
	browser cdp.Session
	id      cdp.BrowserContextID
}

type cookieKey struct{ domain, path, name string }

// fill sets the cookies, and gives those that Chromium took.
func (s cookieStore) fill(ctx context.Context, cookies []http.Cookie) (map[cookieKey]http.Cookie, error) {
	for _, c := range cookies {
		param := &network.CookieParam{Name: c.Name, Value: c.Value, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HttpOnly}
		if param.URL = "http://" + strings.TrimPrefix(c.Domain, "."); c.Secure {
			param.URL = "https://" + strings.TrimPrefix(c.Domain, ".")
		}
		if strings.HasPrefix(c.Domain, ".") {
			param.Domain = c.Domain
		}
		// One at a time, since a cookie that Chromium dislikes would take the others with it.
		_, _ = cdp.Call(ctx, s.browser, storage.SetCookies, storage.SetCookiesParams{Cookies: []*network.CookieParam{param}, BrowserContextID: s.id})
	}
	return s.read(ctx)
}

func (s cookieStore) read(ctx context.Context) (map[cookieKey]http.Cookie, error) {
	stored, err := cdp.Call(ctx, s.browser, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: s.id})
	if err != nil {
		return nil, unfinished("read Chromium's cookies: %v", err)
	}
	cookies := map[cookieKey]http.Cookie{}
	for _, c := range stored.Cookies {
		cookie := http.Cookie{Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: c.Secure, HttpOnly: c.HTTPOnly}
		if !c.Session {
			cookie.Expires = time.Unix(int64(c.Expires), 0)
		}
		cookies[cookieKey{c.Domain, c.Path, c.Name}] = cookie
	}
	return cookies, nil
}

// changes leaves out what the page did not touch, which other pages may have changed since.
func (s cookieStore) changes(ctx context.Context, before map[cookieKey]http.Cookie) ([]http.Cookie, error) {
	after, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	var changed []http.Cookie
	removed := maps.Clone(before)
	for key, cookie := range after {
		if old, ok := before[key]; !ok || old.Value != cookie.Value {
			changed = append(changed, cookie)
		}
		delete(removed, key)
	}
	for _, cookie := range removed {
		cookie.Expires = time.Unix(1, 0)
		changed = append(changed, cookie)
	}
	return changed, nil
}
