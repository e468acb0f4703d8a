package editor_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"trawl.example/trawl/web/demo"
	"trawl.example/trawl/web/webtest"
)

func commented(site string) string {
	return `# Kept through every edit.
name: shop
start: ` + site + `/shop/
crawl:
  delay: 1ms        # be gentle
pages:
  - name: listing
    items:
      - each: article.card
        fields:
          # The heading.
          - {name: title, css: h2}
          - {name: price, css: .price, type: number, default: 19.90}
feeds:
  - {name: all, format: csv, csv: {delimiter: ";"}}
`
}

func openShop(t *testing.T) (*webtest.Server, *user, string) {
	server, source := webtest.Start(t), commented(serve(t, demo.New()))
	server.Save(source)
	u := signIn(t, server)
	u.Go("/spiders/shop/edit")
	u.waitForPage()
	return server, u, source
}

func savedShop(t *testing.T, server *webtest.Server) string {
	t.Helper()
	spider, err := server.Service.Store.Spider(t.Context(), "shop")
	if err != nil {
		t.Fatal(err)
	}
	return spider.Source
}

func TestFormsPatchTheTextAndKeepTheRest(t *testing.T) {
	t.Parallel()
	var hooked atomic.Int64
	hook := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hooked.Add(1) }))
	server, u, source := openShop(t)

	u.clickOn(`document.querySelector(".line [type=checkbox]")`)
	u.click("Feeds")
	u.choose(control("feeds[0].format"), "jsonl")
	u.choose(`document.querySelector(".condition [name=field]")`, "price")
	u.choose(`document.querySelector(".condition [name=operator]")`, "is below")
	u.Type(".condition [name=value]", "20\r")
	u.WaitText(".verdict", "Passes 2 of 12 sample items")
	u.fill("feeds[0].uri", "out/%(time)s.jsonl")
	u.click("Test connection")
	u.WaitText("#toast", "The connection works")
	for _, step := range []string{"gzip", "bzip2"} {
		u.click("Add a step")
		u.click(step)
	}
	u.click("Move step 2 up")
	u.Check("feeds")

	u.click("Notifications")
	u.click("Add a notification")
	u.fill("notify[0].webhook", hook)
	u.click("Send a test")
	u.WaitText("#toast", "was sent")

	u.click("Start")
	u.click("Paste or upload a list")
	u.Type("#start-urls textarea", "http://127.0.0.1/a\rnot one\rhttp://127.0.0.1/b")
	u.click("Add the URLs")
	u.WaitText("#toast", "Added 2 URLs")
	u.fill("params", "city: Berlin\rlimit: 20")
	u.press("Save")

	start := strings.Split(source, "\n")[2]
	want := strings.NewReplacer(
		start, "start:\n  - "+strings.TrimPrefix(start, "start: ")+"\n  - http://127.0.0.1/a\n  - http://127.0.0.1/b",
		`  - {name: all, format: csv, csv: {delimiter: ";"}}`, `  - name: all
    format: jsonl
    filter: {where: "item.price < 20"}
    uri: "out/%(time)s.jsonl"
    postprocess:
      - {use: bz2}
      - {use: gzip}
pipeline:
  items:
    - {use: validate, required: [title]}
notify:
  - {webhook: `+hook+`}
params:
  city: Berlin
  limit: 20`).Replace(source)
	if got := savedShop(t, server); got != want || hooked.Load() != 1 {
		t.Errorf("after %d test messages, the text is\n%s\nwant\n%s", hooked.Load(), got, want)
	}
}

const yamlTab = `document.querySelector("#yaml").shadowRoot`

func TestProblemsShowEverywhereAndTypedTextStays(t *testing.T) {
	t.Parallel()
	server, u, source := openShop(t)
	u.fill(firstRule+".fields[0].css", "h2[")
	u.click("Crawl")
	u.fill("crawl.delay", "soon")
	u.click("Save")
	u.WaitText("#toast", "Mend 2 problems first")
	u.WaitText("#problems", "line 5 crawl.delay")
	u.expect(control("crawl.delay")+".value", "soon")

	u.clickOn(`document.querySelector("#problems [data-line='12']")`)
	u.expect(`document.activeElement.value + " " + document.activeElement.ariaInvalid`, "h2[ true")
	u.Check("problems")

	u.click("YAML")
	u.Wait(yamlTab + `.querySelectorAll(".cm-lintRange-error").length >= 2`)
	u.Check("yaml")
	u.clickOn(`document.querySelector("#problems [data-line='5']")`)
	u.Do(chromedp.KeyEvent("\r\"unclosed"))
	u.click("Pages")
	u.WaitText("#form", "The YAML cannot be read")
	u.click("Undo")
	u.Wait(control(firstRule + ".fields[0].css"))

	u.expect(`!dispatchEvent(new Event("beforeunload", {cancelable: true}))`, true)
	// The user leaves all the same, and comes back.
	webtest.Eval[bool](u.Browser, `Event.prototype.preventDefault = () => {}, true`)
	u.Go("/spiders/shop/edit")
	u.waitForPage()
	u.click("Bring them back")
	u.WaitText("#problems", `"soon"`)
	if savedShop(t, server) != source {
		t.Error("a faulty definition was saved")
	}
}

func TestTwoEditorsNeverOverwriteEachOtherSilently(t *testing.T) {
	t.Parallel()
	server, u, source := openShop(t)
	u.fill(firstRule+".fields[0].css", "h2 a")
	theirs := strings.Replace(source, "1ms", "2ms", 1)
	server.Save(theirs)

	u.click("Save")
	u.WaitText("dialog .bad", "delay: 2ms")
	u.WaitText("dialog .good", "css: h2 a")
	u.Check("conflict")
	u.click("Take theirs")
	u.expect(control(firstRule+".fields[0].css")+".value", "h2")
	u.click("Undo")

	theirs = strings.Replace(source, "1ms", "3ms", 1)
	server.Save(theirs)
	u.click("Save")
	if u.WaitText("dialog .bad", "delay: 3ms"); savedShop(t, server) != theirs {
		t.Fatal("their version was overwritten without a word")
	}
	u.press("Save mine over it")
	if got := savedShop(t, server); got != strings.Replace(source, "css: h2}", "css: h2 a}", 1) {
		t.Errorf("the saved text is\n%s", got)
	}
}

func TestImportingAWebScraperSitemap(t *testing.T) {
	t.Parallel()
	server, file := webtest.Start(t), filepath.Join(t.TempDir(), "sitemap.json")
	sitemap := `{"_id": "cards", "startUrl": ["` + serve(t, demo.New()) + `/shop/"], "selectors": [
		{"id": "card", "type": "SelectorElement", "parentSelectors": ["_root"], "selector": "article", "multiple": true},
		{"id": "title", "type": "SelectorText", "parentSelectors": ["card"], "selector": "h2"},
		{"id": "odd", "type": "SelectorOfTheFuture", "parentSelectors": ["card"], "selector": "p"}]}`
	if err := os.WriteFile(file, []byte("\uFEFF"+sitemap), 0o600); err != nil {
		t.Fatal(err)
	}
	u := signIn(t, server)
	u.Go("/spiders/new")
	u.Check("new")
	u.press("Import a file")
	u.Check("import")
	u.Do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{file}))
	u.press("Open in the editor")
	u.WaitText(".notice", "odd")
	u.WaitText("#items-head", "12 items")
	u.press("Save")
	if run := server.Run("cards"); run.Items != 12 {
		t.Errorf("the imported spider gave %d items", run.Items)
	}
}
