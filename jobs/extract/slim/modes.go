package slim

import (
	"bytes"
	"slices"
)

func (p *pass) start(t *token) {
	switch m := p.top().mode; {
	case t.rule == unmodelled && m != inForeign:
		p.lost = true
	case m == inBody:
		p.startInBody(t)
	case m == inForeign:
		p.startInForeign(t)
	case m >= beforeHTML:
		p.startBeforeBody(t)
	default:
		p.startInTable(t, m)
	}
}

func (p *pass) end(t *token) {
	switch m := p.top().mode; {
	case m == inBody:
		p.endInBody(t)
	case m == inForeign:
		p.endInForeign(t)
	case m >= beforeHTML:
		p.endBeforeBody(t, m)
	default:
		p.endInTable(t, m)
	}
}

// placeText follows what text does to the state: it may begin the body, and reopen formatting.
func (p *pass) placeText(text []byte) {
	top := p.top()
	if top.mode > inBody && (top.mode >= inColumnGroup || top.takesOnlyRows()) {
		for isSpace[text[0]] {
			if text = text[1:]; len(text) == 0 {
				return
			}
		}
		// A character reference may be white space too.
		p.lost = p.lost || top.mode == inColumnGroup || text[0] == '&' && !bytes.HasPrefix(text, []byte("&nbsp;"))
		p.enterBody()
	}
	if top = p.top(); top.mode != inForeign || top.traits&holdsHTML != 0 {
		// A line break at the start of a pre is no text.
		p.lost = p.lost || p.reopens() && (top.mode == inForeign || top.name == "pre" || top.name == "listing")
		p.reopen()
	}
}

func (p *pass) startInForeign(t *token) {
	p.lost = p.lost || t.traits&leavesForeign != 0 || p.top().traits&holdsHTML != 0
	p.insertForeign(t)
}

func (p *pass) insertForeign(t *token) {
	if t.selfClosing {
		p.insertVoid(t)
	} else {
		p.insert(t).mode = inForeign
	}
}

func (p *pass) endInForeign(t *token) {
	for i := len(p.open) - 1; p.open[i].mode == inForeign; i-- {
		if bytes.Equal(p.open[i].spelled, t.spelled) {
			p.popTo(i)
			return
		}
	}
	p.lost = true
}

// enterHead opens html and head if the page has left them out.
func (p *pass) enterHead() {
	if p.top().mode == beforeHTML {
		p.imply("html", outsideHead)
	}
	if p.head.tag == nil {
		p.imply("head", inHead)
		p.head = *p.top()
	}
	p.lost = p.lost || p.head.whole
}

func (p *pass) leaveHead() {
	p.enterHead()
	p.popTo(2)
}

func (p *pass) enterBody() {
	if p.top().mode >= beforeHTML {
		p.leaveHead()
		p.imply("body", inBody)
		p.lost = p.lost || p.top().whole
	}
}

func (p *pass) startBeforeBody(t *token) {
	m := p.top().mode
	if m == inHeadNoscript && !slices.Contains([]string{"html", "head", "noscript", "basefont", "bgsound", "link", "meta", "noframes", "style"}, t.name) {
		p.popTo(len(p.open) - 1)
		m = inHead
	}
	afterHead := m == outsideHead && p.head.tag != nil
	switch {
	case t.name == "html" && m == beforeHTML:
		p.push(t.tag, t.spelled, t.fits).mode = outsideHead
	case t.name == "html":
		p.startInBody(t)
	case t.name == "head" && p.head.tag == nil:
		if m == beforeHTML {
			p.imply("html", outsideHead)
		}
		p.push(t.tag, t.spelled, t.fits).mode = inHead
		p.head = *p.top()
	case t.name == "head", t.name == "noscript" && m == inHeadNoscript:
	case t.name == "body":
		p.leaveHead()
		p.push(t.tag, t.spelled, t.fits).mode = inBody
		p.lost = p.lost || p.top().whole
	case afterHead && (t.rule == headVoid || t.rule == headRawText):
		p.head.children = ^uint64(0)
		p.open = append(p.open, p.head)
		p.startInBody(t)
		p.open = p.open[:len(p.open)-1]
	case t.rule == headVoid || t.rule == headRawText || t.name == "template":
		p.enterHead()
		p.lost = p.lost || afterHead
		p.startInBody(t)
	case t.name == "noscript" && !afterHead:
		p.enterHead()
		p.insert(t).mode = inHeadNoscript
	default:
		// A page of bare rows is parsed as if it were in a table.
		p.lost = p.lost || t.rule == tablePart
		p.enterBody()
		p.startInBody(t)
	}
}

func (p *pass) endBeforeBody(t *token, m mode) {
	switch {
	case m == inHeadNoscript && t.name == "noscript":
		p.popTo(len(p.open) - 1)
	case m == inHeadNoscript && t.name != "br":
	case t.name == "head":
		p.leaveHead()
	case t.name == "body" || t.name == "html" || t.name == "br":
		p.enterBody()
		p.endInBody(t)
	}
}
