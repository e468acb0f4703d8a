package keyindex

import (
	"iter"
	"slices"
)

// cursorKeys is how many entries a merge reads from a segment at a time.
const cursorKeys = 1024

// cursor walks sorted entries: those ahead, and then the rest of its segment, if it has one.
type cursor struct {
	ahead   []entry
	segment *segment
	read    int

	data    []byte
	decoded []entry
}

// refill leaves nothing ahead only at the end.
func (c *cursor) refill() (err error) {
	if c.segment == nil {
		return nil
	}
	from := c.read
	c.read = min(from+cursorKeys, c.segment.count)
	if c.data, err = c.segment.read(c.data, from, c.read); err != nil {
		return err
	}
	c.decoded = c.decoded[:0]
	for data := range slices.Chunk(c.data, entryBytes) {
		c.decoded = append(c.decoded, decode(data))
	}
	c.ahead = c.decoded
	return nil
}

// merge yields sorted entries and those of some segments, all in key order.
func merge(sorted []entry, segments []*segment) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		cursors := []cursor{{ahead: sorted}}
		for _, s := range segments {
			cursors = append(cursors, cursor{segment: s})
		}
		for {
			// There are too few cursors for a heap to pay.
			var least *cursor
			for i := 0; i < len(cursors); i++ {
				c := &cursors[i]
				if len(c.ahead) == 0 {
					if err := c.refill(); err != nil {
						yield(entry{}, err)
						return
					}
				}
				if len(c.ahead) == 0 {
					cursors, i = slices.Delete(cursors, i, i+1), i-1
				} else if least == nil || compare(c.ahead[0], least.ahead[0]) < 0 {
					least = c
				}
			}
			if least == nil || !yield(least.ahead[0], nil) {
				return
			}
			least.ahead = least.ahead[1:]
		}
	}
}
