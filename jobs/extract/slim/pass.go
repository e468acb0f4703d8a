package slim

import (
	"bytes"
)

// pass is the slimming of one page.
type pass struct {
	*Slimmer
	scanner
	builder
	out   []byte
	token token
	// prologue is the length of what stands before the first tag.
	prologue int
	// lost says that the page has markup whose effect is not modelled.
	lost   bool
	recent [256]*tag
}

func (p *pass) reset(s *Slimmer, page []byte) {
	if p.Slimmer != s {
		clear(p.recent[:])
	}
	p.Slimmer, p.out, p.prologue, p.lost = s, p.out[:0], -1, false
	p.builder = builder{open: append(p.open[:0], element{tag: s.tags[""], mode: beforeHTML, fixed: true}), active: p.active[:0]}
	p.load(page)
}

// run writes the slimmed page to p.out, and reports whether that can be trusted.
func (p *pass) run() bool {
	for at := 0; at < len(p.page) && !p.lost; {
		markup := p.nextMarkup(at)
		if markup > at {
			p.text(p.page[at:markup])
		}
		if at = markup; at == len(p.page) {
			break
		}
		switch next := p.page[at+1]; {
		case isLetter(next):
			at = p.startTag(at)
		case next == '/' && isLetter(p.page[at+2]):
			at = p.endTag(at)
		default:
			at = p.comment(at)
		}
	}
	// The parser adds these at the end if the page lacks them, and they may be wanted whole.
	p.enterBody()
	return !p.lost
}

func (p *pass) comment(at int) int {
	if p.top().mode == inForeign && bytes.HasPrefix(p.page[at:], []byte("<![CDATA[")) {
		length := bytes.Index(p.page[at:], []byte("]]>"))
		p.lost = p.lost || length < 0
		return p.keepIfWanted(at, at+length+len("]]>"))
	}
	return p.keepIfWanted(at, p.skipComment(at))
}

// keepIfWanted copies a stretch that stands in a wanted element, or before the first tag, where the doctype is.
func (p *pass) keepIfWanted(from, to int) int {
	if p.top().whole || p.prologue < 0 {
		p.out = append(p.out, p.page[from:to]...)
	}
	return to
}

func (p *pass) text(text []byte) {
	before := p.moves
	if top := p.top(); top.mode > inBody || p.reopens() {
		p.placeText(text)
	}
	switch {
	case p.top().whole:
		p.out = append(p.out, text...)
	case p.moves != before:
		// Any text has the same effect, and this one cannot join up with what follows it.
		p.out = append(p.out, 'x')
	}
}

// lookUp remembers its answers by a cheap sum of the name, for a page has thousands of tags and few names.
func (p *pass) lookUp(name []byte) *tag {
	recent := &p.recent[name[0]*31+name[len(name)-1]*7+byte(len(name))]
	if *recent == nil || (*recent).name != string(name) {
		if *recent = p.tags[string(name)]; *recent == nil {
			return p.tags[""]
		}
	}
	return *recent
}

func (p *pass) startTag(at int) int {
	t := &p.token
	if p.prologue < 0 {
		p.prologue = len(p.out)
	}
	afterName := p.readName(t, at+1)
	t.tag, t.from = p.lookUp(t.spelled), at
	t.fits = t.tag.fits &^ p.tested
	if t.rule == foreign || p.top().mode == inForeign {
		// The parser renames some attributes here, so none is tested. A slash at the end matters.
		t.fits = t.tag.fits
		p.lost = p.lost || !p.readAttributes(t, afterName, nil, 0)
	} else if untested := t.tag.fits &^ t.fits; !p.skipAttributes(t, afterName, p.steps, untested) {
		p.lost = p.lost || !p.readAttributes(t, afterName, p.steps, untested)
	}
	if p.lost {
		return len(p.page)
	}
	p.movesBefore, p.outBefore = p.moves, len(p.out)
	p.out = append(p.out, p.page[at:t.to]...)
	p.start(t)
	return t.to
}

func (p *pass) endTag(at int) int {
	t := &p.token
	if p.prologue < 0 {
		p.prologue = len(p.out)
	}
	if !p.readAttributes(t, p.readName(t, at+2), nil, 0) {
		p.lost = true
		return len(p.page)
	}
	// Nearly always this is the last element opened.
	index := len(p.open) - 1
	for index > 0 && !bytes.Equal(p.open[index].spelled, t.spelled) {
		index--
	}
	closed := p.open[index]
	if t.tag = closed.tag; index == 0 {
		t.tag = p.lookUp(t.spelled)
	}
	p.end(t)
	if len(p.open) == index && p.cut(&closed) {
		return t.to
	}
	p.out = append(p.out, p.page[at:t.to]...)
	return t.to
}

// cut takes a closed element's content out of the output if nothing depends on it. It reports
// whether the start tag went too, which stays if it had other effects or may be counted.
func (p *pass) cut(e *element) bool {
	if e.fixed || e.whole || e.state != p.state() {
		return false
	}
	if e.shell || p.positional {
		p.out = p.out[:e.contentAt]
		return false
	}
	p.out = p.out[:e.tagAt]
	return true
}

// insertVoid handles an element that has no end tag.
func (p *pass) insertVoid(t *token) {
	e := *p.insert(t)
	p.popTo(len(p.open) - 1)
	p.cut(&e)
}

// insertRawText handles an element whose content is text up to its end tag, and moves t.to past that.
func (p *pass) insertRawText(t *token) {
	p.insert(t)
	e := *p.top()
	at := p.keepIfWanted(t.to, p.skipRawText(t))
	p.popTo(len(p.open) - 1)
	if t.to = at; at == len(p.page) {
		return
	}
	p.lost = p.lost || !p.readAttributes(t, at+len("</")+len(t.name), nil, 0)
	if !p.lost && !p.cut(&e) {
		p.out = append(p.out, p.page[at:t.to]...)
	}
}
