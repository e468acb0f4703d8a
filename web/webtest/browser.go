package webtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"trawl.example/trawl/jobs/fetch/chromium"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

// patience bounds each step in the browser. It is long, for loaded machines.
const patience = 90 * time.Second

// Browser is one tab of Chromium. Any error in its console fails the test.
type Browser struct {
	// Context drives the tab, for what the methods here do not cover.
	Context   context.Context
	server    *Server
	downloads string
	tb        testing.TB
}

// Browser starts Chromium, which can reach only loopback. It signs in with the role, unless that is empty.
func (s *Server) Browser(role model.Role) *Browser {
	s.tb.Helper()
	b := &Browser{server: s, downloads: s.tb.TempDir(), tb: s.tb}
	options, err := chromium.Options(testkit.Program(s.tb, "chromium", "chromium-browser", "google-chrome"))
	testkit.Must(s.tb, err)
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	s.tb.Cleanup(free)
	ctx, quit := chromedp.NewContext(allocator)
	b.Context = ctx
	quiet := b.watchConsole()
	s.tb.Cleanup(func() { quit(); <-quiet })

	_, err = chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: b.downloads})
	testkit.Must(s.tb, err)
	b.Look(Desktop)
	if role != "" {
		name := s.User(role)
		b.Go("/signin")
		b.Type("[name=name]", name)
		b.Type("[name=password]", Password)
		b.Press("Sign in")
	}
	return b
}

func (b *Browser) watchConsole() <-chan struct{} {
	messages, done := chromedp.Console(b.Context), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleError || message.IsException() {
				b.tb.Errorf("the browser's console says %s (%s)", message, message.URL)
			}
		}
	}()
	return done
}

// Do runs steps of chromedp.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.tb.Helper()
	run(b, chromedp.Steps(steps...))
}

func run[T any](b *Browser, action chromedp.Action[T]) T {
	b.tb.Helper()
	ctx, cancel := context.WithTimeout(b.Context, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	testkit.Must(b.tb, err)
	return result
}

// Eval gives the value of a JavaScript expression or promise.
func Eval[T any](b *Browser, expression string) T {
	b.tb.Helper()
	return run(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Go opens a path of the dashboard.
func (b *Browser) Go(path string) {
	b.tb.Helper()
	b.Do(chromedp.Navigate(b.server.URL + path))
}

// Wait waits, across page loads, until a JavaScript expression is true.
func (b *Browser) Wait(condition string) {
	b.tb.Helper()
	ctx, cancel := context.WithTimeout(b.Context, patience)
	defer cancel()
	for ctx.Err() == nil {
		// An error means that a page is loading, or that an element is not there yet.
		if met, _ := chromedp.Run(ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+condition+`)`)); met {
			return
		}
		time.Sleep(40 * time.Millisecond)
	}
	b.tb.Fatalf("gave up waiting for %s; the page says:\n%s", condition, b.Text("body"))
}

// WaitText waits until an element that matches holds the text.
func (b *Browser) WaitText(css, text string) {
	b.tb.Helper()
	b.Wait(fmt.Sprintf(`[...document.querySelectorAll(%s)].some(e => e.innerText.includes(%s))`, quote(css), quote(text)))
}

// Text gives the text that the first matching element shows.
func (b *Browser) Text(css string) string {
	b.tb.Helper()
	return Eval[string](b, fmt.Sprintf(`document.querySelector(%s).innerText`, quote(css)))
}

// Type types into a field.
func (b *Browser) Type(css, text string) {
	b.tb.Helper()
	b.Do(chromedp.SendKeys(chromedp.CSS(css), text))
}

// Click clicks, with the mouse, the visible button or link that has this text or label.
// While a dialog is open, it looks only there.
func (b *Browser) Click(label string) {
	b.tb.Helper()
	element := fmt.Sprintf(`[...(document.querySelector("dialog[open]") ?? document).querySelectorAll("a, button, summary")]
		.find(e => e.checkVisibility() && [e.innerText.trim(), e.ariaLabel].includes(%s))`, quote(label))
	b.Wait(element)
	at := Eval[[2]float64](b, `(e => {
		e.scrollIntoView({block: "center", inline: "center"});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+element+`)`)
	b.Do(chromedp.MouseClickXY(at[0], at[1]))
}

// Press is Click for a button or link that loads a page, and waits for that page.
func (b *Browser) Press(label string) {
	b.tb.Helper()
	Eval[bool](b, `window.leaving = true`)
	b.Click(label)
	b.Wait(`!window.leaving`)
}

// Download clicks a link, and gives the file that the browser saves.
func (b *Browser) Download(label string) (name string, content []byte) {
	b.tb.Helper()
	b.Click(label)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(40 * time.Millisecond) {
		files, err := os.ReadDir(b.downloads)
		testkit.Must(b.tb, err)
		// Chromium writes under other names until the file is whole.
		if len(files) != 1 || files[0].Name()[0] == '.' || filepath.Ext(files[0].Name()) == ".crdownload" {
			continue
		}
		path := filepath.Join(b.downloads, files[0].Name())
		content, err = os.ReadFile(path)
		testkit.Must(b.tb, errors.Join(err, os.Remove(path)))
		return files[0].Name(), content
	}
	b.tb.Fatalf("%q gave no download; the page says:\n%s", label, b.Text("body"))
	return "", nil
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}
