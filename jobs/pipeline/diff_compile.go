package pipeline

import (
	"context"
	"fmt"
	"slices"

	"trawl.example/trawl/jobs/pipeline/meeting"
	"trawl.example/trawl/model/store"
)

const emitChanges = "changes"

// The fields that diff adds.
const (
	idField       = "_id"
	changeField   = "_change"
	previousField = "_previous"
)

var marks = []string{idField, changeField, previousField}

// surroundings is what a diff must know of the other stages that touch its items.
type surroundings struct {
	// meetings says that the items are meetings, or will be.
	meetings                   bool
	meetingLater               bool
	ocdEarlier, ocdLater       bool
	scriptLater, defaultsLater bool
	// lastShaper is the index of the last later stage that changes fields, or 0.
	lastShaper int
}

func (c *compiler) surroundingsOf(s *step) (around surroundings) {
	for i, other := range c.def.Pipeline.Items {
		if !s.overlaps(other) || i == s.index {
			continue
		}
		later := i > s.index
		switch other.Use {
		case useDiff:
			if !later {
				c.problems.Add(s.path, "pipeline.items[%d] compares these items already; give each diff its own types", i)
			}
			continue
		case useMeeting:
			around.meetings, around.meetingLater = true, later
		case useOCD:
			around.meetings, around.ocdEarlier, around.ocdLater = true, !later, later
		case useScript:
			around.scriptLater = later
		case useDefaults:
			around.defaultsLater = later
		default:
			continue
		}
		if later {
			around.lastShaper = i
		}
	}
	return around
}

func compileDiff(c *compiler, s *step) starter {
	around := c.surroundingsOf(s)
	key := s.Key
	if around.meetings {
		c.checkKey(s, meeting.Fields()...)
	} else {
		c.need(s, len(key) > 0, "key, the fields that tell one item from another, such as [sku]")
		c.checkKey(s)
	}
	if len(key) == 0 || around.ocdEarlier && slices.Equal(key, []string{idField}) {
		key = []string{"id"}
	}
	c.problems.OneOf(s.path+".emit", s.Emit, "all", emitChanges)
	c.reshape(s, func(known *shape) { known.add(marks...) })
	compiled := differ{
		surroundings: around, key: key, source: meetingSource(c.def, ""), previous: c.compilePrevious(s),
		ignored: slices.Concat(s.Ignore, marks),
		// A new key or other types start a new history.
		space: fmt.Sprintf("%s%x", store.SnapshotSpace, store.KeyOf(fmt.Sprintf("%q", slices.Concat(key, []string{""}, s.Types)))),
	}
	if around.ocdEarlier {
		compiled.ignored = append(compiled.ignored, "updated_at")
	}
	return func(ctx context.Context, s *stage) (hooks, error) {
		d := compiled
		d.stage, s.differ = s, &d
		return hooks{items: d.items}, d.open(ctx)
	}
}
