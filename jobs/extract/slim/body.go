package slim

import (
	"bytes"
	"slices"

	"golang.org/x/net/html"
)

func (p *pass) startInBody(t *token) {
	switch t.rule {
	case ordinary:
		p.reopen()
		p.insert(t)
	case block, paragraph, heading, listItem:
		p.startBlock(t)
	case formatting:
		p.startFormatting(t)
	case void:
		p.reopen()
		p.insertVoid(t)
	case bareVoid, headVoid:
		p.insertVoid(t)
	case rawText, headRawText:
		p.insertRawText(t)
	case marker:
		p.reopen()
		p.insert(t)
		p.addMarker()
	case table:
		if p.top().inParagraph && p.tablesCloseParagraphs() {
			p.closeParagraph()
		}
		p.insert(t).mode = inTable
	case foreign:
		p.reopen()
		p.insertForeign(t)
	case option:
		p.startOption(t)
	case ruby:
		if p.find(boundsScope, "ruby") > 0 {
			p.closeImplied(map[string]string{"rp": "rtc", "rt": "rtc"}[t.name])
		}
		p.insert(t)
	case ownRule:
		p.startOwn(t)
	}
}

func (p *pass) startBlock(t *token) {
	if t.rule == listItem {
		for i := len(p.open) - 1; i > 0; i-- {
			e := &p.open[i]
			if e.rule == listItem && (e.name == "li") == (t.name == "li") {
				p.popTo(i)
				break
			}
			if e.traits&special != 0 && e.name != "address" && e.name != "div" && e.name != "p" {
				break
			}
		}
	}
	p.closeParagraph()
	if t.rule == heading && p.top().rule == heading {
		p.popTo(len(p.open) - 1)
	}
	p.insert(t)
}

func (p *pass) startOption(t *token) {
	switch inSelect := p.find(boundsScope, "select") > 0; {
	case inSelect && t.name == "option":
		p.closeImplied("optgroup")
	case inSelect:
		p.closeImplied("")
	case p.top().name == "option":
		p.popTo(len(p.open) - 1)
	}
	p.reopen()
	p.insert(t)
}

func (p *pass) startOwn(t *token) {
	switch t.name {
	case "html", "body":
		// Its attributes go to the element that is already open, under all that has been cut.
		p.lost = p.lost || t.fits&p.tested != 0
		p.changes++
	case "form":
		p.lost = p.lost || p.find(0, "template") > 0
		if p.form == 0 {
			p.closeParagraph()
			p.form = p.insert(t).id
		}
	case "button":
		p.popTo(p.find(boundsScope, "button"))
		p.reopen()
		p.insert(t)
	case "select":
		if !p.popTo(p.find(boundsScope, "select")) {
			p.reopen()
			p.insert(t)
		}
	case "input":
		p.popTo(p.find(boundsScope, "select"))
		p.reopen()
		p.insertVoid(t)
	case "hr":
		p.closeParagraph()
		if p.find(boundsScope, "select") > 0 {
			p.closeImplied("")
		}
		p.insertVoid(t)
	case "template":
		p.insert(t).mode = inTemplate
		p.addMarker()
	}
}

// tablesCloseParagraphs asks the parser, for that depends on a long list of doctypes.
func (p *pass) tablesCloseParagraphs() bool {
	if p.standard == nil {
		document, err := html.Parse(bytes.NewReader(slices.Concat(p.out[:p.prologue], []byte("<p><table>"))))
		p.lost = p.lost || err != nil
		p.standard = new(err == nil && document.LastChild.LastChild.LastChild.Data == "table")
	}
	return *p.standard
}

func (p *pass) endInBody(t *token) {
	switch t.rule {
	case block:
		p.popTo(p.find(boundsScope, t.name))
	case paragraph:
		if !p.top().inParagraph {
			p.imply("p", p.top().mode)
		}
		p.closeParagraph()
	case listItem:
		scope := boundsScope
		if t.name == "li" {
			scope = boundsListScope
		}
		p.popTo(p.find(scope, t.name))
	case heading:
		p.popTo(p.find(boundsScope, "h1", "h2", "h3", "h4", "h5", "h6"))
	case formatting:
		p.adopt(t)
	case marker:
		if p.popTo(p.find(boundsScope, t.name)) {
			p.clearToMarker()
		}
	default:
		p.endOwn(t)
	}
}

func (p *pass) endOwn(t *token) {
	switch t.name {
	case "body", "html":
		// These only decide where later comments go.
	case "button", "select":
		p.popTo(p.find(boundsScope, t.name))
	case "form":
		p.lost = p.lost || p.find(0, "template") > 0
		i, form := p.find(boundsScope, "form"), p.form
		if p.form = 0; i > 0 && p.open[i].id == form {
			p.closeImplied("")
			p.remove(i)
		}
	case "br":
		p.reopen()
		p.push(t.tag, t.spelled, t.tag.fits)
		p.popTo(len(p.open) - 1)
	case "template":
		if p.popTo(p.find(0, "template")) {
			p.clearToMarker()
		}
	default:
		p.endOther(t)
	}
}

func (p *pass) endOther(t *token) {
	for i := len(p.open) - 1; i > 0; i-- {
		if bytes.Equal(p.open[i].spelled, t.spelled) {
			p.popTo(i)
			return
		}
		if p.open[i].traits&special != 0 {
			return
		}
	}
}
