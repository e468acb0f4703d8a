package propose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract"
	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/model"
)

// Picker writes selectors for the elements of a page that a user points at.
type Picker struct{ page *page }

// NewPicker parses a page. The elements to pick are those of the Opened that it gives.
func NewPicker(resp *model.Response) (Picker, extract.Opened, error) {
	p, err := open(resp)
	return Picker{p}, p.Opened, err
}

// Rows gives the list that n is part of, or else n alone.
func (k Picker) Rows(n *html.Node) model.Each {
	p := k.page
	lists := p.lists()
	for row := n; row.Parent.Type == html.ElementNode; row = row.Parent {
		for _, group := range p.groupsIn(row.Parent) {
			if slices.Contains(group.rows, row) {
				lists = append(lists, p.widen(group))
			}
		}
	}
	for _, l := range lists {
		if row, _ := k.inRows(l.rows, n); row != nil {
			return l.each
		}
	}
	return model.Each{Selector: model.Selector{CSS: p.within(p.root(), n)}}
}

// inRows finds the row that holds n. A row that is a line holds a copy of n, which is given too.
func (k Picker) inRows(rows []*html.Node, n *html.Node) (row, inner *html.Node) {
	for _, row := range rows {
		for _, inner := range append([]*html.Node{row}, slices.Collect(row.Descendants())...) {
			if k.page.Document.Original(inner) == n {
				return row, inner
			}
		}
	}
	return nil, nil
}

// Link gives a selector for the link at or around n. Outside a row, it takes in the like links of other rows.
func (k Picker) Link(rows []*html.Node, n *html.Node) (model.Selector, error) {
	p, link := k.page, k.linkAt(n)
	if link == nil {
		return model.Selector{}, model.Refuse(model.ErrBadInput, "that is not a link")
	}
	if row, inner := k.inRows(rows, link); row != nil && row != p.root() {
		return model.Selector{CSS: p.within(row, inner)}, nil
	}
	if next := p.nextLink(); next != nil && slices.Contains(p.all(p.root(), next[0].CSS), link) {
		return next[0].Selector, nil
	}
	each := k.Rows(link)
	if row, _ := k.inRows(p.all(p.root(), each.CSS), link); row != nil && row != link {
		return model.Selector{CSS: each.CSS + " " + strings.TrimPrefix(p.within(row, link), ":scope ")}, nil
	}
	return each.Selector, nil
}

func (k Picker) linkAt(n *html.Node) *html.Node {
	for around := n; around != nil; around = around.Parent {
		if around.Data == "a" {
			return around
		}
	}
	return k.page.firsts([]*html.Node{n}, "a")[0]
}

// Field gives a field for n in each of the rows, under a name that the known fields lack. If one
// of those reads n already, it gives the link that n is in, or else that known field.
func (k Picker) Field(rows []*html.Node, n *html.Node, known []model.Field) (model.Field, error) {
	if n = k.withContent(n); n == nil {
		return model.Field{}, model.Refuse(model.ErrBadInput, "that has no text, link or image address to read")
	}
	p, d := k.page, draft(slices.Clone(known))
	field, texts := model.Field{Name: nameOf(n, false), Selector: model.Selector{XPath: k.anywhere(n)}}, []string{p.text(n)}
	if row, inner := k.inRows(rows, n); row != nil {
		field = k.rowField(rows, row, inner, known)
		texts = filled(p.firsts(rows, field.CSS), p.text)
	}
	if p.text(n) == "" && field.Type == "" {
		field.Name, field.Type = map[string]string{"img": "image", "a": "url"}[n.Data], "url"
	}
	same := func(f model.Field) bool {
		return f.Selector == field.Selector && (f.Type == "url") == (field.Type == "url")
	}
	if i := slices.IndexFunc(known, same); i >= 0 {
		return known[i], nil
	}
	if field.Type == "" && len(texts) > 0 {
		p.addText(&d, field, texts)
	} else {
		d.add(field)
	}
	return d[len(known)], nil
}

// withContent gives n if it has text, or else the image in it or the link around it.
func (k Picker) withContent(n *html.Node) *html.Node {
	if k.page.text(n) != "" {
		return n
	}
	images := slices.DeleteFunc(k.page.all(n, "img"), func(image *html.Node) bool { return !dom.Inside(image, n) })
	if len(images) > 0 {
		return images[0]
	}
	return k.linkAt(n)
}

func (k Picker) rowField(rows []*html.Node, row, n *html.Node, known []model.Field) model.Field {
	p := k.page
	field := cssField(nameOf(n, len(known) == 0), p.within(row, n), "")
	switch reader, link := k.reader(known, row, n, false), k.linkAt(n); {
	case n.Data == "img" && attribute(n, "data-src") != "":
		field.CSS += "::attr(data-src)"
	case n.Data == "img":
	case link != nil && dom.Inside(link, row) && reader >= 0 && k.reader(known, row, link, true) < 0:
		return cssField("url", p.within(row, link), "url")
	case reader >= 0:
		return known[reader]
	case n.Data == "li" && n != row && len(stableClasses(n)) == 0:
		// The entries of a list, such as tags, go together.
		field.Name, field.CSS, field.All = cmp.Or(nameOf(n.Parent, false), field.Name), p.within(row, n.Parent)+" > li", true
	case row.Data == "tr" && n.Parent == row:
		field.CSS = fmt.Sprintf("%s:nth-child(%d)", n.Data, p.Document.Place(n).Child)
		columns := p.columns(rows)
		if i := slices.IndexFunc(columns, func(column model.Field) bool { return column.CSS == field.CSS }); i >= 0 {
			field.Name = columns[i].Name
		}
	}
	return field
}

// reader finds the known field that reads the text of n or, with link, its address. It is -1 if none does.
func (k Picker) reader(known []model.Field, row, n *html.Node, link bool) int {
	p := k.page
	return slices.IndexFunc(known, func(f model.Field) bool {
		read := p.firsts([]*html.Node{row}, f.CSS)[0]
		return read != nil && link == (f.Type == "url") && (dom.Inside(n, read) || dom.Inside(read, n)) && p.text(read) == p.text(n)
	})
}

// anywhere gives an XPath that finds n from any row, as for a heading that all the rows share.
func (k Picker) anywhere(n *html.Node) string {
	like := k.page.all(k.page.root(), tagOf(n))
	if slices.Index(like, n) == 0 {
		return "//" + n.Data
	}
	for _, key := range []string{"id", "class"} {
		value := attribute(n, key)
		first := slices.IndexFunc(like, func(other *html.Node) bool { return attribute(other, key) == value })
		if value != "" && !strings.Contains(value, `"`) && first >= 0 && like[first] == n {
			return fmt.Sprintf(`//%s[@%s="%s"]`, n.Data, key, value)
		}
	}
	return fmt.Sprintf("(//%s)[%d]", n.Data, slices.Index(like, n)+1)
}

// JSONField gives a field for a gjson path, under a name that the known fields lack, or else the known field that reads it.
func JSONField(path string, known []model.Field) model.Field {
	field := model.Field{Name: path, Selector: model.Selector{JSON: path}}
	if i := slices.IndexFunc(known, func(f model.Field) bool { return f.Selector == field.Selector }); i >= 0 {
		return known[i]
	}
	d := draft(slices.Clone(known))
	d.add(field)
	return d[len(known)]
}
