package slim

// startInTable also serves cells, captions and templates, where most tags are read as in the body.
func (p *pass) startInTable(t *token, m mode) {
	switch {
	case m == inColumnGroup && t.name == "col":
		p.insertVoid(t)
	case m == inColumnGroup:
		p.lost = p.lost || t.name == "html" || t.name == "template"
		p.popTo(len(p.open) - 1)
		p.start(t)
	case t.rule == tablePart:
		p.startTablePart(t, m)
	case m < inTable:
		p.startInBody(t)
	case t.rule == table:
		p.popTo(p.find(boundsTableScope, "table"))
		p.start(t)
	case t.name == "form":
		p.lost = p.lost || p.find(0, "template") > 0
		if p.form == 0 {
			p.form = p.insert(t).id
			p.popTo(len(p.open) - 1)
		}
	default:
		// A hidden input would do neither of these.
		p.lost = p.lost || t.name == "input" && (p.reopens() || p.find(boundsScope, "select") > 0)
		p.startInBody(t)
	}
}

var (
	rowGroups = []string{"tbody", "tfoot", "thead"}
	// holders names the element that gives each mode.
	holders = map[mode][]string{
		inCell: {"td", "th"}, inCaption: {"caption"}, inRow: {"tr"}, inTableBody: rowGroups, inTable: {"table"},
	}
)

// leave closes the cell, row or other part that gives the mode.
func (p *pass) leave(m mode) {
	p.popTo(p.find(boundsTableScope, holders[m]...))
	if m == inCell || m == inCaption {
		p.clearToMarker()
	}
}

// clearTo closes what stands out of place in the part that gives the mode.
func (p *pass) clearTo(m mode) {
	if !p.top().takesOnlyRows() {
		p.popTo(p.find(boundsTableScope, holders[m]...) + 1)
	}
}

func (p *pass) startTablePart(t *token, m mode) {
	cell := t.name == "td" || t.name == "th"
	switch {
	case m == inTemplate || m == inCaption:
		p.lost = true
	case m == inRow && cell:
		p.clearTo(m)
		p.insert(t).mode = inCell
		p.addMarker()
	case m == inTableBody && t.name == "tr":
		p.clearTo(m)
		p.insert(t).mode = inRow
	case m == inTableBody && cell:
		p.clearTo(m)
		p.imply("tr", inRow)
		p.start(t)
	case m == inTable:
		p.clearTo(m)
		p.startInTableItself(t)
	default:
		p.leave(m)
		p.start(t)
	}
}

func (p *pass) startInTableItself(t *token) {
	switch t.name {
	case "caption":
		p.insert(t).mode = inCaption
		p.addMarker()
	case "colgroup":
		p.insert(t).mode = inColumnGroup
	case "col":
		p.imply("colgroup", inColumnGroup)
		p.start(t)
	case "td", "th", "tr":
		p.imply("tbody", inTableBody)
		p.start(t)
	default:
		p.insert(t).mode = inTableBody
	}
}

func (p *pass) endInTable(t *token, m mode) {
	switch {
	case m == inColumnGroup && t.name == "col":
	case m == inColumnGroup:
		p.lost = p.lost || t.name == "template"
		if p.popTo(len(p.open) - 1); t.name != "colgroup" {
			p.end(t)
		}
	case m == inTemplate:
		// Until a template's first start tag, these would be passed over.
		p.lost = p.lost || t.name == "br" || t.name == "p" && !p.top().inParagraph
		p.endInBody(t)
	case t.rule != table && t.rule != tablePart:
		p.endInBody(t)
	default:
		target := p.find(boundsTableScope, t.name)
		if target == 0 || m == inCaption && t.name != "caption" && t.name != "table" {
			return
		}
		for len(p.open) > target {
			p.leave(p.top().mode)
		}
	}
}
