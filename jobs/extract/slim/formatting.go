package slim

import (
	"bytes"
	"cmp"
	"slices"

	"golang.org/x/net/html"
)

// maxActive bounds the work that unclosed formatting tags can cause.
const maxActive = 64

// activeElement is a formatting element, which is opened again until its end tag comes,
// or with no tag a marker that fences off those before it.
type activeElement struct {
	*tag
	spelled, source []byte
	fits            uint64
	id              int32
}

func (b *builder) addMarker() { b.active = append(b.active, activeElement{}) }

func (b *builder) clearToMarker() {
	for len(b.active) > 0 {
		last := b.active[len(b.active)-1]
		if b.active = b.active[:len(b.active)-1]; last.tag == nil {
			return
		}
	}
}

// findActive gives the index of the last entry for a tag since the last marker, or -1.
func (b *builder) findActive(t *tag) int {
	for i := len(b.active) - 1; i >= 0 && b.active[i].tag != nil; i-- {
		if b.active[i].tag == t {
			return i
		}
	}
	return -1
}

func (b *builder) activeIndex(id int32) int {
	return slices.IndexFunc(b.active, func(a activeElement) bool { return a.id == id })
}

// forget drops an entry out of turn.
func (b *builder) forget(index int) {
	b.active = slices.Delete(b.active, index, index+1)
	b.changes++
	b.moves++
}

func (b *builder) isClosed(a *activeElement) bool { return a.tag != nil && b.indexOf(a.id) == 0 }

func (b *builder) reopens() bool { return len(b.active) > 0 && b.isClosed(&b.active[len(b.active)-1]) }

// reopen is the standard's reconstruction of the active formatting elements.
func (p *pass) reopen() {
	i := len(p.active)
	for i > 0 && p.isClosed(&p.active[i-1]) {
		i--
	}
	for ; i < len(p.active); i++ {
		a := &p.active[i]
		a.id = p.push(a.tag, a.spelled, a.fits).id
	}
}

func (p *pass) startFormatting(t *token) {
	if i := p.findActive(t.tag); i >= 0 && t.name == "a" {
		id := p.active[i].id
		p.adopt(t)
		if i := p.activeIndex(id); i >= 0 {
			p.forget(i)
		}
		if i := p.indexOf(id); i > 0 {
			p.remove(i)
		}
	}
	p.reopen()
	p.lost = p.lost || len(p.active) > maxActive || t.name == "nobr" && p.find(boundsScope, "nobr") > 0
	entry := activeElement{t.tag, t.spelled, p.page[t.from:t.to], t.fits, p.insert(t).id}
	p.keepThreeAlike(entry)
	p.active = append(p.active, entry)
}

// keepThreeAlike is the standard's Noah's Ark clause.
func (b *builder) keepThreeAlike(entry activeElement) {
	var named []int
	for i := len(b.active) - 1; i >= 0 && b.active[i].tag != nil; i-- {
		if b.active[i].tag == entry.tag {
			named = append(named, i)
		}
	}
	if len(named) < 3 {
		return
	}
	own := attributes(entry.source)
	named = slices.DeleteFunc(named, func(i int) bool { return !slices.Equal(own, attributes(b.active[i].source)) })
	for _, i := range named[min(2, len(named)):] {
		b.forget(i)
	}
}

func attributes(source []byte) []html.Attribute {
	tokenizer := html.NewTokenizer(bytes.NewReader(source))
	tokenizer.Next()
	list := tokenizer.Token().Attr
	slices.SortFunc(list, func(a, b html.Attribute) int { return cmp.Compare(a.Key, b.Key) })
	return list
}

// adopt is the standard's adoption agency algorithm, which ends a formatting element.
func (p *pass) adopt(t *token) {
	if top := p.top(); top.tag == t.tag && p.activeIndex(top.id) < 0 {
		p.popTo(len(p.open) - 1)
		return
	}
	for range 8 {
		entry := p.findActive(t.tag)
		if entry < 0 {
			p.endOther(t)
			return
		}
		index := p.indexOf(p.active[entry].id)
		if index == 0 {
			p.forget(entry)
			return
		}
		if p.find(boundsScope, t.name) == 0 {
			return
		}
		distance := slices.IndexFunc(p.open[index:], func(e element) bool { return e.traits&special != 0 })
		if distance < 0 {
			p.popTo(index)
			if entry < len(p.active)-1 {
				p.changes++
			}
			p.active = slices.Delete(p.active, entry, entry+1)
			return
		}
		if p.moveInside(entry, index, index+distance); p.lost {
			return
		}
	}
}

// moveInside follows the parser in moving a formatting element into the block that it was
// left open around. There it holds what has been cut, so it must be of no interest.
func (p *pass) moveInside(entry, index, blockIndex int) {
	moved, block := p.active[entry], p.open[blockIndex]
	reached := p.reached(&block, moved.fits)
	if blockIndex-index > 4 || p.afterSiblings != 0 || block.mode > inBody || block.traits&boundsScope != 0 ||
		reached&^block.reach != 0 || reached&p.lasts != 0 && (!block.whole || moved.fits&p.hazards != 0) {
		p.lost = true
		return
	}
	p.forget(entry)
	for i, first := blockIndex-1, true; i > index; i-- {
		between := p.activeIndex(p.open[i].id)
		if between < 0 {
			p.remove(i)
			continue
		}
		if first {
			entry, first = between+1, false
		}
	}
	p.remove(index)
	p.lastID++
	moved.id = p.lastID
	p.active = slices.Insert(p.active, entry, moved)
	inside := block
	inside.tag, inside.spelled, inside.id, inside.fixed = moved.tag, moved.spelled, moved.id, true
	p.open = slices.Insert(p.open, p.indexOf(block.id)+1, inside)
}
