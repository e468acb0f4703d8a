package editor_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/web"
	"trawl.example/trawl/web/demo"
	"trawl.example/trawl/web/webtest"
)

const firstRule = "pages[0].items[0]"

func aimer(key string) string {
	return control(key) + `.closest(".field").querySelector("[data-do=aim]")`
}

func TestPickingAndTypingSelectors(t *testing.T) {
	t.Parallel()
	var fetches atomic.Int64
	shop := demo.New()
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/shop/" {
			fetches.Add(1)
		}
		shop.ServeHTTP(w, r)
	}))
	u := signIn(t, webtest.Start(t))
	u.build(site + "/shop/")

	u.click("Remove field price")
	u.pick("article:nth-child(3) .price")
	u.expect(framed+`.querySelector("[data-trawl-hover]").className`, "price")
	u.expect(control(firstRule+".fields[4].css")+".value", "p.price")
	u.expect(control(firstRule+".fields[4].type")+".value", "number")
	u.expect(lit("focus"), 12)

	u.fill(firstRule+".fields[4].css", `p:contains("Kitchen")::text`)
	u.expect(lit("focus"), 3)
	u.WaitText("#items .warning", "Kitchen")
	u.choose(control(firstRule+".fields[4].css")+".previousElementSibling", "xpath")
	u.fill(firstRule+".fields[4].xpath", `.//p[starts-with(., "$9.")]`)
	u.expect(lit("focus"), 1)
	u.expect(`document.querySelector("#items tbody td:last-child").innerText`, "9")
	u.click("More options of Field price")
	u.click("Skip rows without it")
	u.WaitText("#items-head", "1 item and")
	u.click("Undo")

	u.fill(firstRule+".each.css", "nothing")
	u.WaitText("#items-head", "0 items")
	u.clickOn(aimer(firstRule + ".each.css"))
	u.pick("article:nth-child(2) .stock")
	u.expect(control(firstRule+".each.css")+".value", "article.card")
	u.clickOn(aimer("pages[0].follow[0].css"))
	u.pick("article:nth-child(3) a")
	u.WaitText("#items-head", "12 items and 12 links")

	u.fill(firstRule+".fields[0].name", "heading")
	u.expect(`document.querySelector("#problems").innerText`, "")
	u.expect(`document.querySelector(".line [type=checkbox]").checked`, true)
	if fetches.Load() != 1 {
		t.Errorf("the page was fetched %d times", fetches.Load())
	}

	u.click("Test run")
	u.WaitText("dialog", "Succeeded")
	u.WaitText("dialog td", "Terracotta Mug")
	u.Check("test-run")
}

func TestJSONIsATreeToClickOn(t *testing.T) {
	t.Parallel()
	u := signIn(t, webtest.Start(t))
	u.build(serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, ` {"data": {"rows": [{"id": 1, "a.b": {"tags": ["<b>x</b>", "y"]}}, {"id": 2, "a.b": {"tags": ["z"]}}]}}`)
	})))
	u.expect(lit("row"), 2)
	u.clickOn(`[...` + framed + `.querySelectorAll("li")].findLast(li => li.innerText.includes('"z"'))`)
	u.expect(control(firstRule+".fields[2].json")+".value", `a\.b.tags.0`)
	u.expect(lit("focus"), 2)
	u.WaitText("#items tbody td:last-child", "<b>x</b>")
	u.Check("json")
}

// untamed has what real pages bring. OTHER is a second site, which only Trawl may ask for anything.
const untamed = `<!doctype html><html><head>
<meta http-equiv="refresh" content="600; url=OTHER/refresh">
<link rel="preload" as="image" href="OTHER/preload"><link rel="stylesheet" href="OTHER/styles/main.css">
<script src="OTHER/script.js"></script><script>parent.document.title = "ran"</script>
</head><body onload="parent.document.title = 'ran'">
<iframe src="OTHER/frame"></iframe><video poster="OTHER/poster"></video><img src="/missing.png" onerror="parent.document.title = 'ran'">
<noscript>&lt;meta http-equiv="refresh" content="0"&gt;</noscript>
<div class="row"><h2><a href="OTHER/one" target="_top">&lt;script&gt;alert(1)&lt;/script&gt;</a></h2><p class="price">$1</p></div>
<div class="row"><h2><a href="OTHER/two" target="_top">&lt;img src=x&gt;</a></h2><p class="price">$2</p></div>
<form action="OTHER/form"><button>Send</button></form>`

func TestTheFetchedPageLooksRightAndDoesNothing(t *testing.T) {
	t.Parallel()
	other := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sheet, known := map[string]string{"/styles/main.css": `@import "more.css";`, "/styles/more.css": `.price { color: rgb(1, 2, 3) }`}[r.URL.Path]
		if !known || !strings.Contains(r.UserAgent(), "Trawl") {
			t.Errorf("%s asked for %s", r.UserAgent(), r.URL)
		}
		w.Header().Set("Content-Type", "text/css")
		_, _ = io.WriteString(w, sheet)
	}))
	u := signIn(t, webtest.Start(t))
	u.build(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, strings.ReplaceAll(untamed, "OTHER", other))
	})))
	u.expect(`getComputedStyle(`+framed+`.querySelector(".price")).color`, "rgb(1, 2, 3)")
	u.pick("h2 a")
	u.pick("button")
	u.expect(`document.title`, "New spider · Trawl")
	u.expect(framed+`.querySelectorAll(".row").length`, 2)
	u.expect(framed+`.querySelectorAll("script, meta, iframe, [onload], [onerror]").length`, 0)
	u.expect(`document.querySelector("#items td").innerText`, "<script>alert(1)</script>")
	u.expect(`document.querySelectorAll("#items img, #items script").length`, 0)
}

func TestBuildingFromEmptyFormsUnderAPrefix(t *testing.T) {
	t.Parallel()
	server := webtest.Serve(t, web.Config{Service: jobstest.Start(t), Prefix: "/trawl"})
	u := signIn(t, server)
	u.Go("/spiders/new")
	u.press("Start with empty forms")
	u.fill("start[0].url", serve(t, demo.New())+"/shop/")
	u.click("Pages")
	u.click("Add items")
	u.clickOn(aimer(firstRule + ".each.css"))
	u.pick("article:nth-child(9) .price")
	u.pick("article:nth-child(9) h2 a")
	u.pick("article:nth-child(9) h2 a")
	u.expect(`[...document.querySelectorAll("#items th")].map(th => th.innerText).join()`, "source,title,url")

	u.click("More options of Field url")
	u.Check("field-options")
	u.click("Follow this link for more fields")
	u.waitForPage()
	u.expect(framed+`.querySelector("img").decode().then(() => "loaded")`, "loaded")
	u.Check("detail")
	u.click("listing")
	u.fill("pages[0].follow[0].data[1].name", "heading")
	u.fill("pages[0].follow[0].data[2].name", "link")
	u.pick("article .category")
	u.click("detail")
	u.WaitText("#items tr:last-child", "Kitchen")
	u.press("Save and run")
	u.WaitText("main .badge", "Succeeded")
	for record, err := range server.Service.Store.Records(t.Context(), 1, 0) {
		if item := record.Item().Fields; err != nil || item.Get("title") == nil || item.Get("category") == nil || item.Get("url") != record.URL {
			t.Fatalf("an item is %s (%v)", record.JSON, err)
		}
	}
	u.WaitText("#files", "12 accepted")
}
