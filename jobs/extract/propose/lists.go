package propose

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/model"
)

// maxCandidates bounds how many groups of siblings are tried as selectors on the whole page.
const maxCandidates = 40

// list is a run of like elements that may be the page's rows.
type list struct {
	each  model.Each
	rows  []*html.Node
	score float64
	// holder is the first element that was split into lines.
	holder *html.Node
}

func (l list) sample() []*html.Node {
	if len(l.rows) <= maxSampled {
		return l.rows
	}
	sample := make([]*html.Node, maxSampled)
	for i := range sample {
		sample[i] = l.rows[i*len(l.rows)/maxSampled]
	}
	return sample
}

func best(lists []list) []list {
	slices.SortStableFunc(lists, func(a, b list) int { return cmp.Compare(b.score, a.score) })
	return slices.DeleteFunc(lists, func(l list) bool { return l.score == 0 })
}

// lists gives the page's lists, the likeliest to be its main one first.
func (p *page) lists() []list {
	var groups, lists []list
	for n := range p.root().Descendants() {
		if n.Type == html.ElementNode {
			groups = append(groups, p.groupsIn(n)...)
		}
	}
	groups = best(groups)
	for _, group := range groups[:min(len(groups), maxCandidates)] {
		l := p.widen(group)
		if !slices.ContainsFunc(lists, func(known list) bool { return known.each == l.each }) {
			lists = append(lists, l)
		}
	}
	return best(lists)
}

var neverRows = strings.Fields("td th br hr option script style link meta span strong b em i font sup path g img input col")

// groupsIn finds the children of one tag and class, and the lines between breaks.
func (p *page) groupsIn(parent *html.Node) (groups []list) {
	byName := map[string][]*html.Node{}
	var order []string
	for _, child := range children(parent) {
		for _, name := range append([]string{tagOf(child)}, names(child)...) {
			if byName[name] == nil {
				order = append(order, name)
			}
			byName[name] = append(byName[name], child)
		}
	}
	for _, name := range order {
		if rows := byName[name]; len(rows) > 1 && !slices.Contains(neverRows, rows[0].Data) {
			groups = append(groups, p.scored(model.Each{Selector: model.Selector{CSS: name}}, rows))
		}
	}
	if len(byName["br"]) > 2 {
		groups = append(groups, p.scored(model.Each{Split: "br"}, []*html.Node{parent}))
	}
	// Of two names for the same rows, the class says more than the tag.
	slices.Reverse(groups)
	return groups
}

// widen turns a group into a selector. Of those that cover it, the best takes in
// like rows elsewhere, such as a second year's table, and little else.
func (p *page) widen(group list) list {
	var options []string
	if group.each.Split != "" {
		options = pathsTo(group.holder, 3)
	} else {
		row := group.each.CSS
		if strings.ContainsAny(row, ".[") {
			options = append(options, row)
		}
		if group.rows[0].Data == "tr" && slices.ContainsFunc(children(group.rows[0].Parent), p.isHeaderRow) {
			row += ":has(td)"
			if p.isHeaderRow(group.rows[0]) && len(p.all(group.rows[0], "td")) > 0 {
				row = group.each.CSS + ":not(:first-child)"
			}
		}
		if hasSpanningRow(group.rows) {
			row = strings.TrimSuffix(row, ":has(td)") + ":has(> td + td)"
		}
		for _, path := range pathsTo(group.rows[0].Parent, 3) {
			options = append(options, path+" > "+row)
		}
	}
	var widest list
	for _, option := range options {
		l := p.scored(model.Each{Selector: model.Selector{CSS: option}, Split: group.each.Split}, p.all(p.root(), option))
		if l.score > widest.score*1.001 {
			widest = l
		}
	}
	return widest
}

// hasSpanningRow spots a pager or a subheading: a row of one cell in a table of several columns.
func hasSpanningRow(rows []*html.Node) bool {
	return rows[0].Data == "tr" && len(children(rows[len(rows)/2])) > 2 &&
		slices.ContainsFunc(rows, func(row *html.Node) bool { return len(children(row)) == 1 && children(row)[0].Data == "td" })
}

// scored rates rows by how many they are, how much they say, and how alike they are.
func (p *page) scored(each model.Each, rows []*html.Node) list {
	l := list{each: each, rows: rows}
	if each.Split != "" {
		l.rows = nil
		if len(rows) > 0 {
			l.holder = rows[0]
		}
		for _, holder := range rows {
			for _, line := range p.Document.Lines(dom.Node{Node: holder}) {
				l.rows = append(l.rows, line.Node)
			}
		}
	}
	if len(l.rows) < 2 {
		return l
	}
	sample, shapes := l.sample(), map[string]int{}
	var worth, commonest, facts float64
	for _, row := range sample {
		worth += p.worth(row)
		shapes[shape(row)]++
		commonest = max(commonest, float64(shapes[shape(row)]))
		if count := len(fact.FindAllString(p.text(row), 6)); count > 0 && count < 6 {
			facts++
		}
	}
	size := float64(len(sample))
	l.score = math.Pow(float64(len(l.rows)), 0.7) * worth / size * (0.3 + commonest/size) * (1 + 5*facts*facts/(size*size))
	if each.Split != "" {
		// Most line breaks stand in addresses and prose.
		l.score *= 0.8 * facts / size
	}
	return l
}

// fact finds a date or a price, which rows of data have and menus lack.
var fact = regexp.MustCompile(`(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? ?\d|\d{1,4}[/.-]\d\d?[/.-]\d\d|[$€£¥] ?\d|\d ?[€£]`)

func shape(row *html.Node) string {
	var tags []string
	for _, child := range children(row) {
		tags = append(tags, child.Data)
	}
	return strings.Join(slices.Compact(tags), " ")
}

// worth is how much a row looks like one record.
func (p *page) worth(row *html.Node) float64 {
	length, parts := float64(len(p.text(row))), 0.0
	for n := range row.Descendants() {
		if n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" || n.Data == "img" {
			parts++
		}
	}
	worth := math.Sqrt(min(length, 120)) * (1 + min(parts, 4)/2)
	if length > 600 || parts > 25 {
		// That is a section, which may hold the rows.
		worth *= 0.4 * min(1, 600/length, 25/parts)
	}
	if links := p.all(row, "a"); len(links) > 0 && parts < 2 {
		worth *= 0.5
	}
	if p.inChrome(row) {
		worth *= 0.03
	}
	return worth
}

var chromeName = regexp.MustCompile(`(?i)(^|[\s_-])(nav|navbar|navigation|(sub|mega)?menu|footer|sidebar|breadcrumbs?|social|pagination|pager|cookie|dropdown|contentinfo|banner)($|[\s_-])`)

// inChrome reports whether an element lies in what every page of a site has around its content.
func (p *page) inChrome(n *html.Node) bool {
	if n == nil || n.Type != html.ElementNode || n.Data == "body" || n.Data == "main" {
		return false
	}
	chrome, known := p.chrome[n]
	if !known {
		chrome = p.inChrome(n.Parent) || p.isChrome(n)
		p.chrome[n] = chrome
	}
	return chrome
}

func (p *page) isChrome(n *html.Node) bool {
	if slices.Contains([]string{"nav", "footer", "aside", "select", "svg", "noscript", "template"}, n.Data) {
		return true
	}
	// A wrapper of the whole page may be named for the sidebar that it has.
	return chromeName.MatchString(attribute(n, "class")+" "+attribute(n, "id")+" "+attribute(n, "role")) &&
		2*len(p.text(n)) < len(p.text(p.root()))
}
