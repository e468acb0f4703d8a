package slim_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"trawl.example/trawl/jobs/extract/slim"
)

// vocabulary is what generated pages and selectors are made of.
type vocabulary struct{ tags, classes, words []string }

var everyTag = strings.Fields(`div div div p p span span a a b b i font em nobr ul li li dl dd dt h1 h2 section pre
	table table tbody thead tr tr td td th caption colgroup col form button select option optgroup input hr br img
	object template svg path title desc math mi script style textarea iframe noscript meta link base html head body
	ruby rt rp x-card address`)

var oddities = []string{
	"<!-- <p class=a> -->", "<!-->", "<!--x--!>", "<!--->", "<!doctype html>", "<?php <b> ?>", "</>", "</ b>", "<![CDATA[<p>]]>",
	"<", "a < b", "&amp", "&#32;", "&nbsp;", "\n", " ", " ", "<script><!--<script></script><p class=a>--></script>",
	"<script>'</scriptx><p>'</script >", "<style>p>a{}</STYLE>", "<P CLASS=a>", `<p class="&#97;">`, `<a b/c="x>y">`, `<p x/class=a>`, `<p x/="><b>">`, `<p class/ x//y>`,
	`<div title='>' class = "b"/>`, "</p x='>'>", "<input type=hidden>", "<svg/>", "<br / >", "<a href=x/>", "<xml><p></xml>",
	`<p x=y"z t="><b>" class=a>`, "<p t=\n'><b>'>", `<p t="'" u='">' class="b">`, `<p t="=" class=c>`, `<p t="a"="><b>">`,
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// someVocabulary has few tags, so that they meet often.
func someVocabulary(r *rand.Rand) vocabulary {
	v := vocabulary{classes: []string{"a", "b", "c"}, words: []string{"one", "two", "three"}}
	for range 2 + r.IntN(10) {
		v.tags = append(v.tags, pick(r, everyTag))
	}
	return v
}

// page makes markup that is mostly well nested, with end tags missing, stray or out of order.
func (v vocabulary) page(r *rand.Rand) string {
	var page strings.Builder
	page.WriteString(pick(r, []string{"", "<!DOCTYPE html>", "<!DOCTYPE html><html><head></head><body>", "<body>"}))
	var open []string
	sloppiness := 1 + r.IntN(30)
	for range r.IntN(60) {
		switch roll := r.IntN(100); {
		case roll < sloppiness/3:
			page.WriteString(pick(r, oddities))
		case roll < 2*sloppiness/3:
			fmt.Fprintf(&page, "</%s>", pick(r, v.tags))
		case roll < sloppiness && len(open) > 0:
			open = open[:len(open)-1]
		case roll < 45:
			page.WriteString(pick(r, v.words))
		case roll < 70 && len(open) > 0:
			fmt.Fprintf(&page, "</%s>", open[len(open)-1])
			open = open[:len(open)-1]
		default:
			open = append(open, pick(r, v.tags))
			fmt.Fprintf(&page, "<%s%s>", open[len(open)-1], pick(r, []string{"", "", " class=" + pick(r, v.classes)}))
		}
	}
	return page.String()
}

func (v vocabulary) compound(r *rand.Rand, depth int) string {
	tag, class := pick(r, v.tags), pick(r, v.classes)
	compound := pick(r, []string{tag, tag + "." + class, tag + "." + class, "." + class, "[class~=" + class + "]", tag + "[class]", "*"})
	if r.IntN(4) > 0 || depth > 1 {
		return compound
	}
	return compound + pick(r, []string{
		":first-child", ":last-child", ":nth-child(2)", ":nth-of-type(2n+1)", ":only-child", ":nth-last-child(2)", ":empty",
		":contains(" + pick(r, v.words) + ")", ":not(" + v.css(r, depth+1) + ")", ":is(" + v.css(r, depth+1) + ")",
		":has(" + pick(r, []string{"", "", "> ", "~ "}) + v.css(r, depth+1) + ")",
	})
}

func (v vocabulary) css(r *rand.Rand, depth int) string {
	css := v.compound(r, depth)
	for r.IntN(5) < 2 {
		css += pick(r, []string{" ", " ", " > ", " + ", "~", ", "}) + v.compound(r, depth)
	}
	return css
}

func (v vocabulary) xpathStep(r *rand.Rand) string {
	class, tag := pick(r, v.classes), pick(r, v.tags)
	return pick(r, []string{pick(r, v.tags), pick(r, v.tags), "*"}) + pick(r, []string{
		"", "", "[@class='" + class + "']", "[contains(@class, '" + class + "')]", "[2]", "[last()]", "[@class='" + class + "'][2]",
		"[" + tag + "]", "[contains(., '" + pick(r, v.words) + "')]", "[../" + tag + "]", "[//" + tag + "]", "[@class and //" + tag + "]",
		"[following-sibling::" + tag + "]", "[@class='" + class + "' or " + tag + "]",
	})
}

func (v vocabulary) xpath(r *rand.Rand, start string) string {
	path := start + v.xpathStep(r)
	for r.IntN(3) == 0 {
		path += pick(r, []string{"/", "//", "/", "//", "/../", "/following-sibling::", "/descendant::", " | //", "|"}) + v.xpathStep(r)
	}
	return path
}

func (v vocabulary) selector(r *rand.Rand) slim.Selector {
	selector := slim.Selector{CSS: v.css(r, 0) + pick(r, []string{"", "", "", "::text", " ::text", "::attr(class)", " > ::attr(class)"})}
	if r.IntN(4) == 0 {
		selector = slim.Selector{XPath: v.xpath(r, "//")}
	}
	switch r.IntN(8) {
	case 0:
		selector.Within = []slim.Selector{{CSS: pick(r, []string{"", "", "> ", "+ "}) + v.css(r, 0)}}
	case 1:
		selector.Within = []slim.Selector{{XPath: v.xpath(r, pick(r, []string{"", "./", ".//", "//", "../", "self::"}))}}
	}
	return selector
}
