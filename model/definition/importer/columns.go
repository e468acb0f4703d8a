package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"trawl.example/trawl/model"
)

// columns gives the fields of a selector, under the names that Web Scraper exports.
func (c *converter) columns(s *selector, css string, all bool) []model.Field {
	field := func(suffix, attribute, kind string) model.Field {
		f := model.Field{Name: s.id + suffix, Selector: model.Selector{CSS: css}, All: all, Type: kind}
		if attribute != "" {
			f.CSS = withSuffix(css, "::attr("+attribute+")")
		}
		return f
	}
	if all && s.kind != "Group" {
		c.notes.add("%q is a list in each item, not an item for each match", s.id)
	}
	switch attribute := s.text("extractAttribute"); s.kind {
	case "Text", "HTML":
		f := field("", "", strings.TrimPrefix(strings.ToLower(s.kind), "text"))
		if pattern := c.pattern(s, s.options.Get("regex").String()); pattern != "" {
			f.Regex = wholeMatch(pattern)
		}
		return []model.Field{f}
	case "Link":
		c.noteLinkType(s, s.text("linkType"))
		return []model.Field{field("", "", ""), field("-href", "", "url")}
	case "Image":
		if s.options.Get("downloadImage").Bool() {
			return []model.Field{field("-src", "src", "url"), field("-file", "src", "file")}
		}
		return []model.Field{field("-src", "src", "url")}
	case "ElementAttribute":
		if c.isAttribute(s, attribute) {
			return []model.Field{field("", attribute, "")}
		}
	case "Group":
		group := field("", "", "")
		group.All, css, all = true, ":scope", false
		if group.Fields = []model.Field{field("", "", "")}; attribute != "" && c.isAttribute(s, attribute) {
			group.Fields = append(group.Fields, field("-"+attribute, attribute, ""))
		}
		return []model.Field{group}
	default:
		c.notes.add("%q is left out: Trawl has nothing like its type, %s", s.id, s.kind)
	}
	return nil
}

var attributeName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

func (c *converter) isAttribute(s *selector, name string) bool {
	if !attributeName.MatchString(name) {
		c.notes.add("%q does not read the attribute %.40q, which is not a plain name", s.id, name)
		return false
	}
	return true
}

// pattern gives nothing for one that RE2 cannot run.
func (c *converter) pattern(s *selector, pattern string) string {
	if _, err := regexp.Compile(pattern); err != nil {
		c.notes.add("the regex of %q is left out, so it keeps everything: rewrite %.80s without lookaround or backreferences, "+
			"with a capture group around the part that you want", s.id, pattern)
		return ""
	}
	return pattern
}

// wholeMatch keeps Web Scraper's meaning, where Trawl would give the first group.
func wholeMatch(pattern string) string {
	if regexp.MustCompile(pattern).NumSubexp() > 0 {
		return "(" + pattern + ")"
	}
	return pattern
}

func (c *converter) addTable(rows scope, table *selector) {
	css := cmp.Or(table.text("tableDataRowSelector"), "tbody tr")
	if !c.isCSS(table, css) {
		return
	}
	var fields []model.Field
	for i, column := range table.options.Get("columns").Array() {
		if name := cmp.Or(column.Get("name").String(), column.Get("header").String()); name != "" && column.Get("extract").Bool() {
			fields = append(fields, model.Field{Name: name, Selector: model.Selector{CSS: fmt.Sprintf(":scope > :nth-child(%d)", i+1)}})
		}
	}
	if rows.rows = within(rows.rows, css); len(fields) > 0 {
		rows.record(fields)
	}
	c.notes.add("%q finds its columns by position, not by their headers", table.id)
}

func inheritedFields(page *pageType) (fields []model.Field) {
	for _, name := range page.inherited {
		fields = append(fields, model.Field{Name: name, Expr: "page.data[" + strconv.Quote(name) + "]"})
	}
	return fields
}

// fromPage rewrites a page's columns for use in its rows, where CSS cannot look outside the row.
func (c *converter) fromPage(columns []model.Field) (fields []model.Field) {
	for _, column := range columns {
		selection := "page.css(" + strconv.Quote(column.CSS) + ")"
		switch {
		case column.Fields != nil:
			c.notes.add("%q is a list of texts, without attributes", column.Name)
			column.Fields, column.Expr = nil, "[match.text() for match in "+selection+"]"
		case column.Type == "html":
			column.Type, column.Expr = "", selection+".get()"
		case column.Type == "url" && !strings.Contains(column.CSS, "::attr("):
			column.Expr = selection + `.attrib.get("href")`
		default:
			column.Expr = selection + ".text() or None"
		}
		column.CSS = ""
		fields = append(fields, column)
	}
	return fields
}
