package demo_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"trawl.example/trawl/web/demo"
)

func startSite(t *testing.T) *demo.Site {
	t.Helper()
	site := demo.New()
	t.Cleanup(func() { site.Close() })
	return site
}

func clientOf(site *demo.Site) *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: site.Dial}}
}

// get gives the status line and the body.
func get(t *testing.T, site *demo.Site, path string) string {
	t.Helper()
	response, err := clientOf(site).Get("http://" + demo.Host + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.Status + "\n" + string(body)
}

func TestChangesShowOnThePages(t *testing.T) {
	site := startSite(t)
	for _, c := range []struct {
		change              func()
		path, before, after string
	}{
		{func() { site.SetPrice(1, 705) }, "/shop/products/terracotta-mug", "$9.00", "$7.05"},
		{func() { site.RenameClass("price", "cost") }, "/shop/?page=10", `class="price"`, `class="cost"`},
		{func() { site.RemoveProduct(1) }, "/shop/images/terracotta-mug.svg", "hsl(16, ", "404 Not Found"},
		{func() { site.RemoveMeeting(6) }, "/council/meetings/6", "footbridge", "404 Not Found"},
		{func() { site.SetClock(func() time.Time { return time.Date(2020, 6, 15, 12, 0, 0, 0, time.UTC) }) },
			"/council/", site.Meetings()[4].Start.Format("January 2, 2006"), "June 10, 2020, 6:00 pm – 7:30 pm"},
		{func() { site.SetDown(true) }, "/", "200 OK", "500 Internal"},
	} {
		before := get(t, site, c.path)
		c.change()
		after := get(t, site, c.path)
		if !strings.Contains(before, c.before) || strings.Contains(after, c.before) || !strings.Contains(after, c.after) {
			t.Errorf("%s did not go from %q to %q", c.path, c.before, c.after)
		}
	}
}

func TestLoginNeedsItsToken(t *testing.T) {
	site := startSite(t)
	if page := get(t, site, "/orders"); !strings.Contains(page, "csrf_token") {
		t.Errorf("the orders are open to all:\n%s", page)
	}
	response, err := clientOf(site).PostForm("http://"+demo.Host+"/login", url.Values{"username": {demo.Username}, "password": {demo.Password}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusForbidden {
		t.Errorf("status = %d", response.StatusCode)
	}
}

func TestASlowSiteClosesWithoutLeaks(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	site := demo.New()
	site.SetDelay(time.Hour)
	client := clientOf(site)
	client.Timeout = 50 * time.Millisecond
	if _, err := client.Get("http://" + demo.Host); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the slow site gave %v", err)
	}
	if err := site.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := site.Dial(t.Context(), "tcp", demo.Host+":80"); err == nil {
		t.Error("a closed site took a connection")
	}
}
