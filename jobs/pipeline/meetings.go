package pipeline

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"trawl.example/trawl/jobs/pipeline/meeting"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

func meetingSource(def *model.Definition, agency string) meeting.Source {
	return meeting.Source{Spider: def.Name, Agency: agency, Zone: def.Location()}
}

func compileMeeting(c *compiler, s *step) starter {
	c.reshape(s, func(known *shape) {
		known.Fields = slices.DeleteFunc(slices.Clone(known.Fields), func(name string) bool {
			return name == "identifier" || name == "status_text"
		})
		known.add(meeting.Fields()...)
	})
	source := meetingSource(c.def, "")
	return stateless(func(s *stage) hooks {
		return s.mapping(func(item model.Item) model.Object {
			if meeting.IsEvent(item.Fields) {
				return item.Fields
			}
			m := source.Normalise(item.Fields, s.run.config.Now())
			if m.Get("id") == nil {
				s.Keyless++
			}
			return m
		})
	})
}

func compileOCD(c *compiler, s *step) starter {
	c.need(s, s.Agency != "", "agency, the name of the body that meets")
	agency, err := model.Expand(s.Agency, c.vars, nil)
	c.problems.Check(s.path+".agency", err)
	c.reshape(s, func(known *shape) { *known = shape{Type: known.Type, Fields: meeting.EventFields()} })
	source := meetingSource(c.def, agency)
	return stateless(func(s *stage) hooks {
		return s.mapping(func(item model.Item) model.Object {
			if meeting.IsEvent(item.Fields) {
				return item.Fields
			}
			return source.Event(item.Fields, eventID(source.Spider, item), s.run.config.Now())
		})
	})
}

// eventID is the id that diff gave the meeting, or else the one that it would give.
func eventID(spider string, item model.Item) string {
	id := model.Text(item.Fields.Get(idField))
	if id == "" {
		key := hashOf(item.Fields)
		if _, identity := meeting.Identity(item.Fields); identity != "" {
			key = hashOf([]any{identity})
		}
		id = stableID(spider, ofType(item.Type, key))
	}
	return meeting.EventPrefix + strings.TrimPrefix(id, meeting.EventPrefix)
}

// stableID depends only on the spider and the item's key, so it holds even across runs that failed.
func stableID(spider string, key store.Key) string {
	return uuid.NewSHA1(uuid.UUID(key), []byte(spider)).String()
}
