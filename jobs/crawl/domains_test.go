package crawl_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/jobs/fetch"
)

func TestLinksAreFollowedWhereAStartHostGainsOrLosesItsWWW(t *testing.T) {
	for start, home := range map[string]string{"shop.example": "www.shop.example", "www.shop.example": "shop.example"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Host != home {
				http.Redirect(w, r, "http://"+home+r.URL.Path, http.StatusMovedPermanently)
				return
			}
			fmt.Fprint(w, `<html><a href="/second">next</a>`)
		}))
		t.Cleanup(server.Close)
		dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		}
		rig := crawltest.New(t, func(c *crawl.Config) { c.Guard.Local = map[string]fetch.DialFunc{start: dial, home: dial} })
		run := rig.Run("name: shop\nstart: http://" + start + "/\npages: [{name: page, follow: [{css: a}], items: [{fields: [{name: url, expr: page.url}]}]}]")
		if run.Items != 2 || !run.Complete {
			t.Errorf("from %s: %s", start, run.Message)
		}
	}
}
