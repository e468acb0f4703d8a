package fetch

import (
	"context"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/model/testkit"
)

func chromiumPath(t *testing.T) string {
	return testkit.Program(t, "chromium", "chromium-browser", "google-chrome")
}

func rendered(t *testing.T, c *Client, url string, steps model.Render, want ...string) *model.Response {
	t.Helper()
	resp := do(t, c, model.Request{URL: url}, Options{Render: &steps})
	for _, text := range want {
		if !strings.Contains(string(resp.Body), text) {
			t.Errorf("the page lacks %q:\n%s", text, resp.Body)
		}
	}
	return resp
}

// script gives a page whose code can call add(id, text).
func script(code string) string {
	return `<!DOCTYPE html><body><script>const add = (id, text) => document.body.insertAdjacentHTML("beforeend", "<p id=" + id + ">" + text + "</p>");` + code + `</script>`
}

func greet(w http.ResponseWriter, r *http.Request) {
	websocket.Handler(func(conn *websocket.Conn) { _, _ = io.WriteString(conn, "hello") }).ServeHTTP(w, r)
}

func TestRender(t *testing.T) {
	browser := NewBrowser(chromiumPath(t))
	t.Cleanup(browser.Close)
	for name, test := range map[string]func(*testing.T, *Browser){
		"scripts, cookies and credentials": renderWithCredentials,
		"click, scroll and wait_for":       renderSteps,
		"address rule":                     renderUnderGuard,
		"host limits":                      renderWithinLimits,
		"proxies":                          renderThroughProxy,
		"navigation and cache":             renderNavigation,
		"faults":                           renderFaults,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browser)
		})
	}
}

func renderWithCredentials(t *testing.T, browser *Browser) {
	other := newSite(t, pages{"/lib.js": reply(200, `add("lib", "lib ran")`, "Content-Type", "text/javascript")})
	s := newSite(t, pages{
		"/robots.txt": "User-agent: *\nDisallow: /barred",
		"/login":      reply(200, "", "Set-Cookie", "session=s1; HttpOnly", "Set-Cookie", "old=1"),
		"/data":       inTurn(reply(500, ""), reply(200, "fetched", "Set-Cookie", "xhr=2")),
		"/": reply(203, script(`alert("hi"); add("seen", document.cookie); document.cookie = "js=3"; document.cookie = "old=; max-age=0"; fetch("/barred");
			fetch("/data", {method: "POST", body: "q"}).then(r => r.text()).then(text => add("data", text + " caf`+"\xe9"+`"))`)+
			`<script src="http://cdn.example/lib.js"></script><img src="/a.png" onerror="this.src='/none.png'">`, "Content-Type", "text/html; charset=windows-1252"),
	})
	local := s.as("shop.example")
	maps.Copy(local, other.as("cdn.example"))
	config := Config{
		Browser: browser, Guard: Guard{Local: local}, Secrets: model.Secrets{{Name: "KEY", Value: "k3y-value", Hosts: []string{"shop.example"}}},
		Crawl: model.Crawl{Domains: []string{"shop.example"}, Headers: map[string]string{"X-Key": "~secret.KEY~"}, Auth: &model.Auth{Username: "u"}},
	}
	c := newClient(t, config)
	get(t, c, "http://shop.example/login")
	resp := rendered(t, c, "http://shop.example/?key=~secret.KEY~", model.Render{WaitFor: "#data"}, "<!DOCTYPE html>", ">fetched café<", ">lib ran<", ">old=1<", `src="/a.png"`)
	equal(t, "status", resp.Status, 203)
	equal(t, "type", resp.Header.Get("Content-Type"), "text/html; charset=utf-8")
	equal(t, "URL", resp.URL, "http://shop.example/?key=~secret.KEY~")
	equal(t, "documents fetched", len(s.requests("/")), 1)
	equal(t, "barred requests", len(s.requests("/barred")), 0)

	data, lib := s.last(t, "/data"), other.last(t, "/lib.js")
	equal(t, "own request", data.body+" "+data.Header.Get("X-Key")+" "+data.Referer(), "q k3y-value http://shop.example/")
	equal(t, "own cookies", data.Header.Get("Cookie"), "session=s1; js=3")
	equal(t, "credentials at the other site", lib.Header.Get("X-Key")+lib.Header.Get("Authorization")+lib.Header.Get("Cookie"), "")
	equal(t, "cookies afterwards", sortedCookies(c.jar.line("http://shop.example/")), "js=3; session=s1; xhr=2")

	rendered(t, newClient(t, config), "http://shop.example/", model.Render{WaitFor: "#data"}, `<p id="seen"></p>`)
}

func renderSteps(t *testing.T, browser *Browser) {
	s := newSite(t, pages{"/app.js": reply(200, "", "Content-Type", "text/javascript"), "/more": "row", "/": script(`let n = 0;
		const grow = () => document.body.style.height = 3000 * (n + 1) + "px"; grow();
		setTimeout(() => { add("button", "open"); button.onclick = () => setTimeout(() => add("late", "clicked"), 900) }, 700);
		let busy = false;
		onscroll = async () => { if (!busy && scrollY + innerHeight >= document.body.offsetHeight) {
			busy = true; add("r" + ++n, await (await fetch("/more")).text() + n); grow(); busy = false } }`) + `<script src="/app.js"></script>`})
	c := newClient(t, Config{Browser: browser})
	resp := rendered(t, c, s.URL+"/", model.Render{Click: "#button", Scroll: 2, WaitFor: "#late"}, ">clicked<", ">row1<", ">row2<")
	equal(t, "scrolled too far", strings.Contains(string(resp.Body), ">row3<"), false)
	rendered(t, c, s.URL+"/", model.Render{})
	equal(t, "fetches of the shared script", len(s.requests("/app.js")), 1)
}

func renderUnderGuard(t *testing.T, browser *Browser) {
	private := newSite(t, pages{})
	s := newSite(t, pages{"/socket": greet, "/bounce": redirectTo(302, private.URL+"/bounced"), "/": script(`const at = "`+private.URL+`";
		const failed = source => new Promise(done => source.onerror = done);
		const worker = new Worker(URL.createObjectURL(new Blob(["fetch('" + at + "/worker').catch(() => postMessage(1))"])));
		navigator.sendBeacon(at + "/beacon"); open(at + "/popup");
		Promise.allSettled([fetch(at + "/fetch"), fetch("/bounce"), failed(new EventSource(at + "/events")), failed(new WebSocket(at.replace("http", "ws"))),
			new Promise(done => worker.onmessage = done),
			new Promise(done => new WebSocket("ws://shop.example/socket").onmessage = event => done(add("socket", event.data))),
		]).then(() => add("done", ""))`) +
		`<iframe src="` + private.URL + `/frame"></iframe><script src="` + private.URL + `/script"></script><link rel=prefetch href="` + private.URL + `/prefetch">`})
	c := newClient(t, Config{Browser: browser, Guard: Guard{Local: s.as("shop.example")}})
	rendered(t, c, "http://shop.example/", model.Render{WaitFor: "#done"}, ">hello<")
	equal(t, "requests to the private server", len(private.requests("")), 0)
}

func renderWithinLimits(t *testing.T, browser *Browser) {
	var active atomic.Int32
	s := newSite(t, pages{
		"/": script(`Promise.all([1, 2, 3, 4].map(n => fetch("/data?" + n))).then(() => add("done", "all"))`),
		"/data": func(http.ResponseWriter, *http.Request) {
			equal(t, "in flight", active.Add(1), 1)
			time.Sleep(20 * time.Millisecond)
			active.Add(-1)
		},
	})
	rendered(t, newClient(t, Config{Browser: browser, Crawl: model.Crawl{PerHost: 1}}), s.URL+"/", model.Render{WaitFor: "#done"}, ">all<")
}

func renderThroughProxy(t *testing.T, browser *Browser) {
	s := newSite(t, pages{"/socket": greet, "/": script(`new WebSocket("ws://" + location.host + "/socket").onmessage = event => add("socket", event.data)`)})
	proxy := newProxy(t)
	c := newClient(t, Config{Browser: browser, Crawl: model.Crawl{Proxies: []string{strings.Replace(proxy.URL, "//", "//user:pw@", 1)}}})
	rendered(t, c, s.URL+"/", model.Render{WaitFor: "#socket"}, ">hello<")
	last := proxy.last(t, "")
	equal(t, "the socket's way", last.Method+" "+last.Header.Get("Proxy-Authorization"), "CONNECT Basic dXNlcjpwdw==")
}

func renderNavigation(t *testing.T, browser *Browser) {
	s := newSite(t, pages{
		"/": script(`location = "/hop"`), "/hop": redirectTo(302, "/end"), "/end": reply(404, script(`add("end", 6 * 7)`), "Content-Type", "text/html"),
		"/away": script(`location = "http://other.example/"`), "/json": reply(200, `{"a":1}`, "Content-Type", "application/json"),
	})
	config := Config{Browser: browser, Guard: Guard{Allow: loopback, Local: s.as("other.example")}, Store: storetest.Open(t), Crawl: model.Crawl{Cache: true}}
	online := newClient(t, config)
	config.Browser, config.Offline = nil, true
	for _, c := range []*Client{online, newClient(t, config)} {
		resp := rendered(t, c, s.URL+"/", model.Render{WaitFor: "#end"}, ">42<")
		equal(t, "status", resp.Status, 404)
		equal(t, "URL", resp.URL, s.URL+"/end")
		equal(t, "redirected to", resp.Redirected.URL, s.URL+"/end")
		equal(t, "JSON", string(rendered(t, c, s.URL+"/json", model.Render{}).Body), `{"a":1}`)
	}
	equal(t, "fetches of the last page", len(s.requests("/end")), 1)
	is(t, failure(t, online, s.URL+"/away", Options{Render: &model.Render{WaitFor: "#never"}, StayOnSite: true}), ErrOffsite)
}

func renderFaults(t *testing.T, browser *Browser) {
	s := newSite(t, pages{"/": script(`fetch("/hang")`), "/hang": hang, "/plain": "<p>", "/busy": script(`for (;;);`), "/big": script(`add("a", "x".repeat(5000))`)})
	hasty := newClient(t, Config{Browser: browser, Crawl: model.Crawl{Retries: new(0), Timeout: model.Duration(time.Second)}})
	says(t, failure(t, hasty, s.URL+"/plain", Options{Render: &model.Render{WaitFor: "#never"}}), " 1s")
	says(t, failure(t, hasty, s.URL+"/busy", Options{Render: &model.Render{}}), " 1s")

	c := newClient(t, Config{Browser: browser, Crawl: model.Crawl{MaxBody: 4000, Timeout: model.Duration(time.Hour)}})
	says(t, failure(t, c, s.URL+"/plain", Options{Render: &model.Render{WaitFor: "p:contains(x)"}}), "not a valid selector")
	says(t, failure(t, c, s.URL+"/big", Options{Render: &model.Render{}}), "max_body")

	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := c.Do(ctx, &model.Request{URL: s.URL + "/"}, Options{Render: &model.Render{}})
		ended <- err
	}()
	eventually(t, "the page hangs", func() bool { return len(s.requests("/hang")) > 0 })
	cancel()
	is(t, <-ended, context.Canceled)
}

func TestRenderRestartsADeadBrowser(t *testing.T) {
	program := filepath.Join(t.TempDir(), "chromium")
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho $$ > \"$0.pid\"\nexec "+chromiumPath(t)+" \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	kill := func(http.ResponseWriter, *http.Request) {
		text, _ := os.ReadFile(program + ".pid")
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		if process, _ := os.FindProcess(pid); err != nil || process.Kill() != nil {
			t.Error("Chromium could not be stopped")
		}
	}
	s := newSite(t, pages{"/": script(`fetch("/data").then(r => r.text()).then(text => add("data", text))`), "/data": inTurn(kill, reply(200, "again"))})
	browser := NewBrowser(program)
	defer browser.Close()
	rendered(t, newClient(t, Config{Browser: browser}), s.URL+"/", model.Render{WaitFor: "#data"}, ">again<")
}

func TestRenderWithoutChromium(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	s := newSite(t, pages{"/": "<p>"})
	browser := NewBrowser("chromium")
	defer browser.Close()
	says(t, failure(t, newClient(t, Config{Browser: browser}), s.URL+"/", Options{Render: &model.Render{}}), "render needs Chromium")
	equal(t, "attempts", len(s.requests("/")), 1)
}
