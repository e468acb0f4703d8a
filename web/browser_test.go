package web_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web"
	"trawl.example/trawl/web/webtest"
)

func TestANewcomerDownloadsABatchWhileTheRunGoesOn(t *testing.T) {
	server, shop := webtest.Start(t), newShop(t, 7)
	server.Save(shop.spider("shop", inBatches))
	code, err := server.Service.Accounts.SetupCode(t.Context())
	testkit.Must(t, err)
	b := server.Browser("")
	b.Go("/setup?code=" + code)
	b.Check("setup")
	b.Type("[name=name]", "ada")
	b.Type("[name=password]", webtest.Password)
	b.Press("Create the account")
	b.Check("welcome")
	b.Type("[name=url]", "shop.example/products")
	if !webtest.Eval[bool](b, `document.querySelector(".welcome form").checkValidity()`) {
		t.Error("the first page refuses an address without https://, which the builder takes")
	}

	shop.open.Store(0)
	b.Press("Run shop")
	b.WaitText("#top", "Running")
	shop.open.Store(3)
	b.WaitText("#files tbody", "Delivered")
	b.WaitText(".open-batch", "10 of 20")
	_, batch := b.Download("Download " + b.Text("#files tbody th a"))
	wantItems(t, string(batch), 1, 20)
	_, soFar := b.Download("Rows so far")
	wantItems(t, string(soFar), 21, 30)
	b.WaitText("#top", "Running")
	b.WaitText("#panel", markup)
	b.Check("run-live")

	// An update leaves focus, typed text and a table's scroll as they are.
	b.Look(webtest.Phone)
	b.Type("[name=q]", "half a wor")
	webtest.Eval[int](b, `document.querySelector("#panel .scroll").scrollLeft = 40`)
	shop.open.Store(4)
	b.WaitText("#tabs", "40")
	b.Wait(`document.activeElement.value === "half a wor" && document.querySelector("#panel .scroll").scrollLeft === 40`)
	b.Look(webtest.Desktop)
	// A part that has the focus is still updated.
	webtest.Eval[bool](b, `document.querySelector("#files .feed > .scroll").focus(); true`)
	shop.open.Store(6)
	b.WaitText("#files tbody", "00003")

	// Updates have replaced this form, and they carry no CSRF token.
	b.Press("Pause")
	b.WaitText("#top", "Paused")
	shop.open.Store(7)
	b.Press("Resume")
	b.WaitText("#top", "Succeeded")
	b.Click("Export")
	b.Check("run-export")
	if name, file := b.Download("Download"); !strings.HasSuffix(name, ".csv") || strings.Count(string(file), "\n") != 71 {
		t.Errorf("the export %s holds\n%s", name, file)
	}
}

func TestBehindAProxyThatStripsThePrefixAndDropsConnections(t *testing.T) {
	server, shop := webtest.Serve(t, web.Config{Service: jobstest.Start(t), Prefix: "tools/trawl/"}), newShop(t, 2)
	server.Save(shop.spider("shop"))
	backend, err := url.Parse(strings.TrimSuffix(server.URL, "/tools/trawl"))
	testkit.Must(t, err)
	reverse := httputil.NewSingleHostReverseProxy(backend)
	reverse.ModifyResponse = func(r *http.Response) error {
		if r.Header.Get("Content-Type") == "text/event-stream" {
			return keepFirstEvent(r)
		}
		return nil
	}
	proxy := httptest.NewServer(http.StripPrefix("/tools/trawl", reverse))
	t.Cleanup(proxy.Close)
	server.URL = proxy.URL + "/tools/trawl"

	b := server.Browser(model.RoleEditor)
	shop.open.Store(1)
	b.Press("Run shop")
	b.WaitText("#panel", title(10))
	shop.open.Store(2)
	b.WaitText("#top", "Succeeded")
	b.Wait(fmt.Sprintf(`[...document.querySelectorAll("a:not([target]), form")].every(e => (e.href ?? e.action).startsWith(%q))`, server.URL+"/"))
}

// keepFirstEvent ends a stream after one event, so that a page must reconnect for each update.
func keepFirstEvent(r *http.Response) error {
	defer r.Body.Close()
	var event strings.Builder
	for lines := bufio.NewReader(r.Body); !strings.HasSuffix(event.String(), "\n\n"); {
		line, err := lines.ReadString('\n')
		if event.WriteString(line); err != nil {
			break
		}
	}
	r.Body = io.NopCloser(strings.NewReader(event.String()))
	return nil
}

func TestTimesAndThemeAreTheViewers(t *testing.T) {
	server, shop := webtest.Start(t), newShop(t, 1)
	server.Save(shop.spider("shop", `schedules: [{cron: "0 6 * * *"}]`))
	b := server.Browser(model.RoleViewer)
	if _, err := chromedp.Call(b.Context, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kolkata"}); err != nil {
		t.Fatal(err)
	}
	b.Click("Account")
	b.Click("Dark theme")
	b.Go("/spiders/shop")
	b.WaitText("time", "11:30")
	b.WaitText("h3", "At 06:00")
	b.Wait(`getComputedStyle(document.documentElement).colorScheme === "dark"`)
}

func TestAScheduleThatAnUpdateBringsIsPutIntoWords(t *testing.T) {
	server, shop := webtest.Start(t), newShop(t, 1)
	server.Save(shop.spider("shop"))
	b := server.Browser(model.RoleViewer)
	b.Go("/spiders/shop")
	server.Save(shop.spider("shop", `schedules: [{cron: "0 6 * * *"}]`))
	b.WaitText("h3", "At 06:00")
}
