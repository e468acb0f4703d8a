package editor_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"

	"trawl.example/trawl/model"
	"trawl.example/trawl/web/webtest"
)

// user works the editor with a mouse and a keyboard, and counts the clicks.
type user struct {
	*webtest.Browser
	t      *testing.T
	clicks int
}

func signIn(t *testing.T, server *webtest.Server) *user {
	return &user{Browser: server.Browser(model.RoleEditor), t: t}
}

func serve(t *testing.T, handler http.Handler) string {
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	return site.URL
}

func js(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (u *user) settle() {
	u.t.Helper()
	u.Wait(`document.querySelector("#editor")?.ariaBusy !== "true" && !document.querySelector(".waiting")`)
}

func (u *user) click(label string) {
	u.t.Helper()
	u.clicks++
	u.Click(label)
	u.settle()
}

func (u *user) press(label string) {
	u.t.Helper()
	u.clicks++
	u.Press(label)
	u.settle()
}

// clickOn clicks the element that a JavaScript expression gives.
func (u *user) clickOn(element string) {
	u.t.Helper()
	u.clicks++
	u.Wait(element)
	at := webtest.Eval[[2]float64](u.Browser, `(e => {
		e.scrollIntoView({block: "center", behavior: "instant"});
		const box = e.getClientRects()[0], frame = e.ownerDocument.defaultView.frameElement;
		const around = frame?.getBoundingClientRect() ?? {x: 0, y: 0}, scale = frame ? around.width / frame.offsetWidth : 1;
		return [around.x + scale * (box.x + box.width / 2), around.y + scale * (box.y + box.height / 2)];
	})(`+element+`)`)
	u.Do(chromedp.MouseEvent("mouseMoved", at[0], at[1]), chromedp.MouseClickXY(at[0], at[1]))
	u.settle()
}

const framed = `document.querySelector("iframe").contentDocument`

func (u *user) waitForPage() {
	u.t.Helper()
	u.Wait(`document.querySelector("iframe").dataset.ready`)
	u.settle()
}

// pick clicks an element of the fetched page.
func (u *user) pick(css string) {
	u.t.Helper()
	u.waitForPage()
	u.clickOn(framed + `.querySelector(` + js(css) + `)`)
}

func control(key string) string {
	return `document.querySelector(` + js(`:is(input, textarea, select)[data-key="`+key+`"]`) + `)`
}

// fill types over what the box for a key holds.
func (u *user) fill(key, text string) {
	u.t.Helper()
	u.clickOn(control(key))
	webtest.Eval[bool](u.Browser, `document.activeElement.select(), true`)
	u.Do(chromedp.KeyEvent("\b" + text))
	u.settle()
}

// choose sets a select, whose list a headless browser does not show.
func (u *user) choose(element, value string) {
	u.t.Helper()
	u.clicks += 2
	webtest.Eval[bool](u.Browser, fmt.Sprintf(`(e => (e.value = %s, e.dispatchEvent(new Event("change", {bubbles: true}))))(%s)`, js(value), element))
	u.settle()
}

func (u *user) build(url string) {
	u.t.Helper()
	u.press("New spider")
	u.Type("[name=url]", url)
	u.press("Build a spider")
	u.waitForPage()
}

func (u *user) expect(expression string, want any) {
	u.t.Helper()
	if got := webtest.Eval[any](u.Browser, expression); fmt.Sprint(got) != fmt.Sprint(want) {
		u.t.Fatalf("%s is %v, want %v", expression, got, want)
	}
}

func lit(look string) string {
	return framed + `.querySelectorAll("[data-trawl-lit=` + look + `]").length`
}

// rowsOf reads a CSV file as one map for each row.
func rowsOf(t *testing.T, file []byte) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(file, []byte("\uFEFF")))).ReadAll()
	if err != nil || len(records) == 0 {
		t.Fatalf("the download is no CSV (%v): %.200s", err, file)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}
