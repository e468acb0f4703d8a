package slim_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/css"
	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/jobs/extract/slim"
	"trawl.example/trawl/jobs/extract/xpath"
	"trawl.example/trawl/model/testkit"
)

// parse is nil for a page that the parser refuses, which must be refused when slimmed too.
func parse(page []byte) *dom.Document {
	doc, _ := dom.ParseHTML(page)
	return doc
}

func outline(node *html.Node, into *strings.Builder) {
	into.WriteString("(" + node.Namespace + ":" + node.Data)
	for _, attribute := range node.Attr {
		into.WriteString(" " + attribute.Key + "=" + attribute.Val)
	}
	for child := range node.ChildNodes() {
		outline(child, into)
	}
	into.WriteString(")")
}

// answers writes out all that a selector finds, and all that those within it do.
func answers(doc *dom.Document, from dom.Node, selector slim.Selector, into *strings.Builder) {
	left := 200
	each := func(node dom.Node) bool {
		fmt.Fprintln(into, node.Attribute)
		outline(node.Node, into)
		for _, inner := range selector.Within {
			if node.IsElement() {
				answers(doc, node, inner, into)
			}
		}
		left--
		return left > 0
	}
	if selector.XPath != "" {
		if path, err := xpath.Compile(selector.XPath); err == nil {
			path.Select(doc, from, each)
		}
	} else if compiled, err := css.Compile(selector.CSS); err == nil {
		compiled.Select(doc, from.Node, each)
	}
}

// check holds a selector's answers equal on the slimmed and the whole page, and gives the slimmed size.
func check(t *testing.T, page []byte, whole *dom.Document, selector slim.Selector) (size int) {
	t.Helper()
	slim.New([]slim.Selector{selector}).Slim(page, func(slimmed []byte) {
		if size = len(slimmed); bytes.Equal(page, slimmed) {
			return
		}
		root := parse(slimmed)
		if root == nil || whole == nil {
			if root != whole {
				t.Fatalf("only one of the pages parses\nwhole:   %.2000q\nslimmed: %.2000q", page, slimmed)
			}
			return
		}
		var got, want strings.Builder
		answers(root, root.Root(), selector, &got)
		answers(whole, whole.Root(), selector, &want)
		if got.String() != want.String() {
			t.Fatalf("%+v\nwhole:   %.2000q\nslimmed: %.2000q\nwant: %.2000s\ngot:  %.2000s", selector, page, slimmed, &want, &got)
		}
	})
	return size
}

func checkGenerated(t *testing.T, seed uint64) (cut int) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 0))
	v := someVocabulary(r)
	page := []byte(v.page(r))
	whole := parse(page)
	for range 6 {
		if check(t, page, whole, v.selector(r)) < len(page) {
			cut++
		}
	}
	return cut
}

func TestMisnestedMarkupGivesTheSameAnswers(t *testing.T) {
	const pages = 4000
	cut := 0
	for seed := range uint64(pages) {
		cut += checkGenerated(t, seed)
	}
	if cut < pages {
		t.Errorf("only %d of %d cases were slimmed at all", cut, 6*pages)
	}
}

func FuzzGeneratedMarkup(f *testing.F) {
	f.Add(uint64(1))
	f.Fuzz(func(t *testing.T, seed uint64) {
		for i := range uint64(100) {
			checkGenerated(t, seed*100+i)
		}
	})
}

func FuzzAnyMarkup(f *testing.F) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 1))
		v := someVocabulary(r)
		f.Add(v.page(r), v.css(r, 0))
	}
	f.Fuzz(func(t *testing.T, page, source string) {
		if len(page) < 2000 && len(source) < 100 {
			check(t, []byte(page), parse([]byte(page)), slim.Selector{CSS: source})
		}
	})
}

func savedPages(tb testing.TB) (pages [][]byte) {
	paths, _ := filepath.Glob(filepath.Join(testkit.Shared(tb, "pages"), "*.html"))
	for _, path := range paths {
		page, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		pages = append(pages, page)
	}
	return pages
}

var tagWithClass = regexp.MustCompile(`<([a-z][a-z0-9]*) [^>]*class="([a-z][\w-]*)`)

func TestSavedPagesGiveTheSameAnswers(t *testing.T) {
	for i, page := range savedPages(t) {
		r := rand.New(rand.NewPCG(uint64(i), 2))
		v := vocabulary{tags: strings.Fields("a p li td tr span"), words: []string{"Meeting", "Agenda", "Board"}}
		for _, match := range tagWithClass.FindAllSubmatch(page, 300) {
			v.tags, v.classes = append(v.tags, string(match[1])), append(v.classes, string(match[2]))
		}
		whole := parse(page)
		for range min(25, 1_500_000/len(page)) {
			// Some XPath takes time by the square of a page's size.
			if selector := v.selector(r); !strings.Contains(selector.XPath, "[//") && !strings.Contains(selector.XPath, "and //") {
				check(t, page, whole, selector)
			}
		}
	}
}

func TestSavedPagesLoseWhatNoSelectorReaches(t *testing.T) {
	for i, page := range savedPages(t) {
		if size := check(t, page, parse(page), slim.Selector{CSS: "div.absent a"}); size > len(page)/10 {
			t.Errorf("page %d keeps %d of %d bytes", i, size, len(page))
		}
	}
}

func TestWhatIsKept(t *testing.T) {
	const page = `<body><nav><a href="/">Home</a></nav><main><h2>A</h2><p>one<p class="x">two <b>2</b></p></main><script>x<y</script>`
	for source, want := range map[string]string{
		"p.x":             `<body><main><p><p class="x">two <b>2</b></p></main>`,
		"nav a::text":     `<body><nav><a href="/">Home</a></nav>`,
		"h2 + p":          `<body><nav></nav><main><h2></h2><p>one<p class="x">two <b>2</b></p></main><script></script>`,
		"h3 + p":          `<body><nav></nav><main></main><script></script>`,
		"nav:has(a) ~ hr": `<body><nav><a href="/">Home</a></nav><main></main><script></script>`,
		"p:lang(en)":      page,
		"body":            page,
	} {
		slim.New([]slim.Selector{{CSS: source}}).Slim([]byte(page), func(slimmed []byte) {
			if string(slimmed) != want {
				t.Errorf("%s keeps %s, want %s", source, slimmed, want)
			}
		})
	}
}

func BenchmarkSavedPages(b *testing.B) {
	pages := savedPages(b)
	slimmer := slim.New([]slim.Selector{{CSS: "div.absent"}, {CSS: "base"}})
	b.SetBytes(int64(len(slices.Concat(pages...))))
	for b.Loop() {
		for _, page := range pages {
			slimmer.Slim(page, func([]byte) {})
		}
	}
}
