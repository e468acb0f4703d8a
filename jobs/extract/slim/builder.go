package slim

import "slices"

// maxDepth is under the parser's own limit, so that a page which it refuses reaches it whole.
const maxDepth = 400

// mode is the tree builder's insertion mode, which follows from the open elements.
// Text needs no attention in those up to inBody.
type mode uint8

const (
	inForeign mode = iota
	inCell
	inCaption
	inTemplate
	inBody
	inTable
	inTableBody
	inRow
	inColumnGroup
	beforeHTML
	outsideHead
	inHead
	inHeadNoscript
)

// builder is the state of the tree builder.
type builder struct {
	// open is the stack of open elements, on top of one that stands for the document.
	open []element
	// active is the list of active formatting elements.
	active []activeElement
	// form is the id of the form whose end tag is awaited, or 0.
	form   int32
	lastID int32
	head   element
	// standard says that the page is not in quirks mode, once that has been asked.
	standard *bool
	// changes counts wanted elements, and whatever else must stay for its lasting effect.
	changes int32
	// moves counts every change to the lists. The other two are as before the current tag.
	moves, movesBefore, outBefore int
}

// state is equal at an element's start and after its end, if the element has left no trace.
type state struct{ changes, active, form int32 }

func (b *builder) state() state { return state{b.changes, int32(len(b.active)), b.form} }

type element struct {
	*tag
	spelled []byte
	// reach has the steps that this element and its ancestors have reached, and children those that they have.
	reach, children uint64
	// tagAt and contentAt are offsets in the output.
	tagAt, contentAt int
	state            state
	id               int32
	mode             mode
	// whole says that it is wanted, or lies in an element that is.
	whole bool
	// inParagraph says that a p is in button scope.
	inParagraph bool
	// A fixed element has no start tag that could be cut. A shell's must stay.
	fixed, shell bool
}

func (b *builder) top() *element { return &b.open[len(b.open)-1] }

// push opens an element that fits the given steps.
func (p *pass) push(t *tag, spelled []byte, fits uint64) *element {
	parent := p.top()
	reached := p.reached(parent, fits)
	parent.children |= reached
	if reached&p.lasts != 0 {
		p.changes++
	}
	if parent.takesOnlyRows() && t.rule != tablePart {
		// Out of place in a table, it becomes the table's sibling.
		p.changes++
		p.lost = p.lost || fits&(p.afterSiblings|p.afterSiblings>>1) != 0
	}
	p.moves++
	p.lastID++
	p.lost = p.lost || len(p.open) > maxDepth || reached&p.lasts != 0 && fits&p.hazards != 0
	p.open = append(p.open, element{
		tag: t, spelled: spelled, reach: parent.reach | reached, id: p.lastID, mode: parent.mode, fixed: true,
		whole:       parent.whole || reached&p.lasts != 0,
		inParagraph: t.rule == paragraph || parent.inParagraph && t.traits&boundsButtonScope == 0,
	})
	return p.top()
}

// insert opens the element of a start tag.
func (p *pass) insert(t *token) *element {
	shell, changes := p.moves != p.movesBefore, p.changes
	e := p.push(t.tag, t.spelled, t.fits)
	e.state, e.tagAt, e.contentAt, e.fixed, e.shell = p.state(), p.outBefore, len(p.out), false, shell || p.changes != changes
	return e
}

// imply opens an element that has no start tag.
func (p *pass) imply(name string, m mode) {
	t := p.tags[name]
	p.push(t, []byte(name), t.fits&^p.tested).mode = m
}

func (e *element) takesOnlyRows() bool {
	return e.mode >= inTable && e.mode <= inRow && (e.rule == table || e.rule == tablePart)
}

// popTo closes the element at an index with all above it. It does nothing for 0, which find gives for none.
func (b *builder) popTo(index int) bool {
	if index > 0 && index < len(b.open) {
		b.open = b.open[:index]
		b.moves++
	}
	return index > 0
}

// remove takes an element from the stack, and leaves those above it open.
func (b *builder) remove(index int) {
	if index < len(b.open)-1 {
		b.changes++
	}
	b.open = slices.Delete(b.open, index, index+1)
	b.moves++
}

// find gives the index of the nearest element of one of the names within a scope, or 0.
func (b *builder) find(scope trait, names ...string) int {
	for i := len(b.open) - 1; i > 0; i-- {
		if slices.Contains(names, b.open[i].name) {
			return i
		}
		if b.open[i].traits&scope != 0 {
			break
		}
	}
	return 0
}

func (b *builder) indexOf(id int32) int {
	i := len(b.open) - 1
	for i > 0 && b.open[i].id != id {
		i--
	}
	return i
}

func (b *builder) closeParagraph() {
	if b.top().inParagraph {
		b.popTo(b.find(boundsButtonScope, "p"))
	}
}

func (b *builder) closeImplied(except string) {
	for b.top().traits&endImplied != 0 && b.top().name != except {
		b.popTo(len(b.open) - 1)
	}
}
