package webtest

import (
	_ "embed" // for axe-core
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"trawl.example/trawl/model/testkit"
)

//go:embed axe/axe.min.js
var axe string

// Look is a window's size and the system's colour scheme.
type Look struct {
	Name          string
	Width, Height int64
	Scheme        string
}

// The looks that every page must be good in.
var (
	Desktop     = Look{"desktop", 1280, 860, "light"}
	DesktopDark = Look{"desktop-dark", 1280, 860, "dark"}
	Phone       = Look{"phone", 390, 800, "light"}
	PhoneDark   = Look{"phone-dark", 390, 800, "dark"}
)

// Look changes the window.
func (b *Browser) Look(look Look) {
	b.tb.Helper()
	b.Do(chromedp.EmulateViewport(look.Width, look.Height))
	_, err := chromedp.Call(b.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.Scheme}},
	})
	testkit.Must(b.tb, err)
}

const findFaults = `axe.run({preload: false, iframes: false, resultTypes: ["violations"]}).then(({violations}) => [
	...violations.map(v => v.id + " (" + v.impact + ") at " + v.nodes[0].target + ": " + v.nodes[0].failureSummary),
	...document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [],
	...[...document.querySelectorAll("nav a, .tabs > *, td .button")]
		.filter(e => e.getBoundingClientRect().right > e.closest("nav, .tabs, .scroll").getBoundingClientRect().right + 1)
		.map(e => (e.ariaLabel ?? e.innerText) + " is out of view"),
	...[...document.querySelectorAll(".filters select")].filter(e => e.offsetWidth < 100).map(e => e.ariaLabel + " is too narrow to read"),
])`

// Check fails the test if axe-core finds any fault in the open page, if the page is wider than the window,
// or if a tab or a row's button is cut off. It looks on a dark phone, then on a light desktop.
// With TRAWL_SCREENSHOTS set to a folder, it saves the page there under the name, in every look.
func (b *Browser) Check(name string) {
	b.tb.Helper()
	Eval[bool](b, "if (!window.axe) {"+axe+"\n}; true")
	for _, look := range []Look{PhoneDark, Desktop} {
		b.Look(look)
		for _, fault := range Eval[[]string](b, findFaults) {
			b.tb.Errorf("%s, %s: %s", name, look.Name, fault)
		}
	}
	if folder := os.Getenv("TRAWL_SCREENSHOTS"); folder != "" {
		for _, look := range []Look{Phone, PhoneDark, DesktopDark, Desktop} {
			b.Look(look)
			testkit.Must(b.tb, os.WriteFile(filepath.Join(folder, name+"."+look.Name+".png"), run(b, chromedp.FullScreenshot(100)), 0o600))
		}
	}
}
