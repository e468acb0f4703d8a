package propose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl.example/trawl/model"
)

const maxFields = 12

// draft gathers fields under names that differ.
type draft []model.Field

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

func (d *draft) add(field model.Field) {
	base := strings.Trim(notInName.ReplaceAllString(strings.ToLower(fmt.Sprintf("%.30s", field.Name)), "_"), "_")
	base = cmp.Or(base, field.Type, "text")
	field.Name = base
	for n := 2; slices.ContainsFunc(*d, func(f model.Field) bool { return f.Name == field.Name }); n++ {
		field.Name = fmt.Sprintf("%s_%d", base, n)
	}
	*d = append(*d, field)
}

func cssField(name, css, kind string) model.Field {
	return model.Field{Name: name, Selector: model.Selector{CSS: css}, Type: kind}
}

func (p *page) fieldsOf(l list) []model.Field {
	rows := l.sample()
	if rows[0].Data == "tr" && l.each.Split == "" {
		return p.columns(rows)
	}
	var d draft
	var taken [][]*html.Node
	for _, css := range p.parts(rows) {
		found := p.firsts(rows, css)
		if !slices.ContainsFunc(taken, func(known []*html.Node) bool { return slices.Equal(known, found) }) && len(d) < maxFields {
			taken = append(taken, found)
			p.addPart(&d, css, found)
		}
	}
	return d
}

// parts gives selectors for the texts, links and images of a few rows.
func (p *page) parts(rows []*html.Node) (selectors []string) {
	var visit func(row, n *html.Node, inText bool)
	visit = func(row, n *html.Node, inText bool) {
		speaks := !inText && (isHeading(n) || hasOwnText(n))
		if speaks || n.Data == "a" || n.Data == "img" || n.Data == "time" {
			if css := p.within(row, n); !slices.Contains(selectors, css) {
				selectors = append(selectors, css)
			}
		}
		for _, child := range children(n) {
			if !slices.Contains([]string{"script", "style", "svg", "button", "select"}, child.Data) &&
				!forScreenReaders.MatchString(attribute(child, "class")) && len(selectors) < 5*maxFields {
				visit(row, child, inText || speaks && n != row)
			}
		}
	}
	for _, row := range []*html.Node{rows[0], rows[len(rows)/2], rows[len(rows)-1]} {
		visit(row, row, false)
	}
	return selectors
}

var forScreenReaders = regexp.MustCompile(`sr-only|visually-?hidden|screen-reader`)

func hasOwnText(n *html.Node) bool {
	for child := range n.ChildNodes() {
		if child.Type == html.TextNode && len(notInName.ReplaceAllString(child.Data, "")) > 0 {
			return true
		}
	}
	return false
}

func filled(found []*html.Node, read func(*html.Node) string) (texts []string) {
	for _, n := range found {
		if n != nil && read(n) != "" {
			texts = append(texts, read(n))
		}
	}
	return texts
}

// values reads the elements found, and gives nothing if few rows have one, or all say the same.
func values(found []*html.Node, read func(*html.Node) string) []string {
	texts := filled(found, read)
	if 3*len(texts) < len(found) || len(texts) > 2 && len(slices.Compact(slices.Clone(texts))) == 1 {
		return nil
	}
	return texts
}

func attributeReader(name string) func(*html.Node) string {
	return func(n *html.Node) string { return attribute(n, name) }
}

func (p *page) addPart(d *draft, css string, found []*html.Node) {
	i := slices.IndexFunc(found, func(n *html.Node) bool { return n != nil })
	if i < 0 {
		return
	}
	n := found[i]
	switch stamps := values(found, attributeReader("datetime")); {
	case n.Data == "img" && values(found, attributeReader("data-src")) != nil:
		d.add(cssField("image", css+"::attr(data-src)", "url"))
	case n.Data == "img" && values(found, attributeReader("src")) != nil:
		d.add(cssField("image", css, "url"))
	case p.typeOf(stamps) != "":
		d.add(cssField("date", css+"::attr(datetime)", p.typeOf(stamps)))
	case !p.repeatsAField(*d, found):
		p.addText(d, cssField(nameOf(n, len(*d) == 0), css, ""), values(found, p.text))
	}
	if n.Data == "a" && values(found, attributeReader("href")) != nil && !p.repeatsALink(*d, n) {
		d.add(cssField("url", css, "url"))
	}
}

// repeatsAField spots a link that is all of a heading or the like, whose text is taken already.
func (p *page) repeatsAField(d draft, found []*html.Node) bool {
	n := found[slices.IndexFunc(found, func(n *html.Node) bool { return n != nil })]
	return len(d) > 0 && n.Data == "a" && (isHeading(n.Parent) || hasOwnText(n.Parent))
}

// repeatsALink spots a second link to one place, as on a picture and its title.
func (p *page) repeatsALink(d draft, n *html.Node) bool {
	href := attribute(n, "href")
	repeated := p.linked[href] && slices.ContainsFunc(d, func(f model.Field) bool { return f.Name == "url" })
	p.linked[href] = true
	return repeated
}

var plainWords = strings.Fields("field views item items card inner wrapper wrap content container box block value label link row cell entry post product")

// nameOf takes a name from what the page calls an element.
func nameOf(n *html.Node, first bool) string {
	if isHeading(n) || n.Parent != nil && isHeading(n.Parent) {
		return "title"
	}
	for _, key := range []string{"itemprop", "data-field", "data-title", "data-label", "headers"} {
		if words := strings.Fields(attribute(n, key)); len(words) > 0 {
			return words[0]
		}
	}
	for _, class := range stableClasses(n) {
		words := slices.DeleteFunc(notInName.Split(strings.ToLower(class), -1), func(word string) bool { return slices.Contains(plainWords, word) })
		if len(words) > 0 {
			return words[len(words)-1]
		}
	}
	if n.DataAtom == 0 || n.Data == "title" || n.Data == "link" {
		// In XML a tag is a name.
		return n.Data
	}
	if first {
		return "title"
	}
	return ""
}

func (p *page) isHeaderRow(row *html.Node) bool {
	cells := children(row)
	if row.Data != "tr" || len(cells) == 0 || !slices.ContainsFunc(cells, func(cell *html.Node) bool { return cell.Data == "td" }) {
		return row.Data == "tr"
	}
	// Many tables head their columns with bold cells.
	return p.Document.Place(row).Child == 1 && len(cells) > 1 && !strings.ContainsAny(p.text(row), "0123456789") &&
		len(p.all(row, "td:has(b, strong)")) == len(cells)
}

// columns makes a field of each cell, named by its table's header.
func (p *page) columns(rows []*html.Node) []model.Field {
	typical := rows[len(rows)/2]
	var headers []*html.Node
	if table := typical.Parent.Parent; table != nil {
		for _, row := range p.all(table, ":scope > * > tr:first-child") {
			if p.isHeaderRow(row) && len(children(row)) == len(children(typical)) {
				headers = children(row)
			}
		}
	}
	var d draft
	for i, cell := range children(typical) {
		css, name := fmt.Sprintf("%s:nth-child(%d)", cell.Data, i+1), nameOf(cell, i == 0)
		if headers != nil {
			name = p.text(headers[i])
		}
		// A column counts even if every row says the same.
		cells := p.firsts(rows, css)
		p.addText(&d, cssField(name, css, ""), filled(cells, p.text))
		if values(p.firsts(rows, css+" a"), attributeReader("href")) != nil {
			d.add(cssField(name+"_url", css+" a", "url"))
		}
	}
	return d
}
