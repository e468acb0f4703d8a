package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/webtest"
)

func TestLinksAreAddedReadRetriedAndCleared(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 1)
	editor, slot := server.Client(model.RoleEditor), "/frontiers/my%20links/slots/0"
	add := func(urls string) webtest.Reply {
		return editor.Post("/frontiers", "frontier", "my links", "slot", "0", "urls", urls)
	}
	refused := add(shop.URL + "/page/1\r\nnot a URL")
	wantStatus(t, refused, http.StatusUnprocessableEntity)
	wantText(t, refused, notice, "Line 2")
	wantText(t, refused, "textarea", "not a URL")
	wantText(t, editor.Follow(add(fmt.Sprintf("%[1]s/page/1\r\n\r\n%[1]s/page/2\r\n%[1]s/page/1", shop.URL))), notice, "2 new links. Skipped 1")

	shop.open.Store(2)
	shop.broken.Store(2)
	server.Save(shop.spider("reader", `frontier: {name: my links, consume: all}`))
	for range model.MaxLinkAttempts {
		server.Run("reader")
	}
	wantText(t, editor.Get("/frontiers/my%20links"), "tbody td", "0 0 1 1")
	wantText(t, editor.Get(slot+"?state=failed"), "tbody", "500")
	wantText(t, editor.Follow(editor.Post(slot+"/retry")), "tbody", "/page/2")
	wantText(t, editor.Follow(editor.Post(slot+"/clear")), "main", "no slots")
}

func TestAQueueIsPagedInItsOrder(t *testing.T) {
	t.Parallel()
	editor := webtest.Start(t).Client(model.RoleEditor)
	var urls []string
	for i := range 120 {
		urls = append(urls, fmt.Sprint("https://shop.example/", i))
	}
	editor.Post("/frontiers", "frontier", "f", "slot", "0", "priority", "1", "urls", strings.Join(urls[70:], "\n"))
	editor.Post("/frontiers", "frontier", "f", "slot", "0", "priority", "-1", "urls", strings.Join(urls[:70], "\n"))
	var listed []string
	for next := "/frontiers/f/slots/0"; next != ""; {
		page := editor.Get(next)
		listed, next = append(listed, page.Text("tbody a")), page.Find(`footer a:contains("Next")`).AttrOr("href", "")
	}
	if got := strings.Join(listed, " "); got != strings.Join(urls, " ") {
		t.Errorf("the queue lists %s", got)
	}
}

func TestLinksWithMuchDataAreAllListed(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	links := make([]model.Link, 12)
	for i := range links {
		links[i] = model.Link{Fingerprint: fmt.Sprint("https://shop.example/", i), QueueData: fmt.Appendf(nil, "%q", strings.Repeat("a", 1_000_000))}
	}
	_, err := server.Service.Store.AddLinks(t.Context(), "f", "0", links)
	testkit.Must(t, err)
	viewer := server.Client(model.RoleViewer)
	wantText(t, viewer.Get(viewer.Get("/frontiers/f/slots/0").Find(`footer a:contains("Next")`).AttrOr("href", "/")), "tbody", "shop.example/11")
	if viewer.Get("/api/v1/frontiers/f/slots/0/links").Header.Get("Link") == "" {
		t.Error("the API's short page leads to no other")
	}
}
