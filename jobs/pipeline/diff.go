package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/pipeline/meeting"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const duplicateKey = "duplicate key"

// differ compares items with those of an earlier run, and keeps them for the next.
type differ struct {
	surroundings
	stage        *stage
	key, ignored []string
	source       meeting.Source
	// previous is nil unless earlier files stand in for the baseline.
	previous *previousFiles
	space    string

	snapshot *store.KeySet
	changes  map[model.ChangeKind]*store.KeySet
	earlier  []*earlier
	// found holds the imported keys that this run has met.
	found *store.KeySet
}

type diffProgress struct {
	Counts  model.ChangeCounts
	Sources []source
	// Imported counts the items of a previous file, less the meetings that were cancelled.
	Imported int64
	// The search for removed items has finished Swept sources, and the next up to After.
	Swept int
	After store.Key
}

func (d *differ) reliesOn(field string) bool {
	return slices.Contains(d.key, field) || d.meetings && len(d.stage.Key) == 0 && (field == "title" || field == "start")
}

// sighting is one item of a page, to be remembered if the page succeeds.
type sighting struct {
	entry
	// key is particular to the item's type, and bare is not: a file does not say its items' types.
	key, bare store.Key
	keyless   bool
	change    model.Change
}

func (d *differ) items(ctx context.Context, p *page, items []model.Item) ([]model.Item, error) {
	keys := newPageKeys(d.snapshot)
	var sightings []sighting
	p.onSuccess(func() error { return d.remember(sightings, p.out) })
	return d.stage.each(p, items, func(item *model.Item) (string, error) {
		seen, fresh, err := d.identify(keys, *item)
		if !fresh {
			return duplicateKey, err
		}
		if err := d.compare(ctx, &seen, item.Fields); err != nil {
			return "", err
		}
		sightings, item.Fields = append(sightings, seen), mark(item.Fields, seen.ID, seen.change)
		if seen.change.Kind == model.ChangeUnchanged && d.stage.Emit == emitChanges {
			p.held = append(p.held, *item)
			return string(model.ChangeUnchanged), nil
		}
		return "", nil
	})
}

// identify finds an item's key, and whether it is the first with that key. Empty values never
// make unrelated items alike: where they would, the whole content is the key.
func (d *differ) identify(keys pageKeys, item model.Item) (seen sighting, fresh bool, err error) {
	values, empty := d.keyOf(item.Fields)
	seen.Type, seen.URL, seen.keyless = item.Type, item.URL, empty == len(values)
	claim := func(value any) {
		seen.bare = hashOf(value)
		seen.key = ofType(item.Type, seen.bare)
		fresh, err = keys.claim(seen.key)
	}
	if !seen.keyless {
		claim(values)
	}
	if !fresh && err == nil && empty > 0 {
		claim(item.Fields.Without(d.ignored...))
	}
	return seen, fresh, err
}

func (d *differ) keyOf(fields model.Object) (values []any, empty int) {
	if !d.meetings {
		return keyValues(d.key, func(name string) any { return lookup(fields, name) })
	}
	m := d.asMeeting(fields)
	return keyValues(d.key, func(name string) any {
		if name == "id" {
			_, identity := meeting.Identity(m)
			return identity
		}
		value := lookup(m, name)
		if t, ok := meeting.ParseTime(value, d.source.Zone); ok {
			return t.UTC().String()
		}
		if value == nil {
			return lookup(fields, name)
		}
		return value
	})
}

func (d *differ) asMeeting(fields model.Object) model.Object {
	switch {
	case meeting.IsEvent(fields):
		return meeting.FromEvent(fields)
	case d.meetingLater && fields.Get("id") == nil:
		return d.source.Normalise(fields, d.stage.run.config.Now())
	}
	return fields
}

// compare settles an item's id and its change.
func (d *differ) compare(ctx context.Context, seen *sighting, fields model.Object) error {
	seen.Seen = model.Text(fields)
	old, from, err := d.recall(ctx, seen.key, seen.bare)
	if err != nil {
		return err
	}
	if seen.ID = old.ID; seen.ID == "" {
		seen.ID = d.newID(seen.key, fields)
	}
	kind, changes := model.ChangeUnchanged, []model.FieldChange(nil)
	if from == nil {
		kind = model.ChangeNew
	} else if old.Seen != seen.Seen {
		if changes = d.differences(old, from.Imported, fields); len(changes) > 0 {
			kind = model.ChangeChanged
		}
	}
	if kind == model.ChangeUnchanged && !from.Imported {
		seen.Final = old.Final
	}
	seen.change = d.change(seen.entry, kind, fields, changes)
	return nil
}

// newID takes an _id that the site gave, so that none is overwritten.
func (d *differ) newID(key store.Key, fields model.Object) string {
	if own := fields.Get(idField); model.Filled(own) && !meeting.IsEvent(fields) {
		return model.Text(own)
	}
	if d.ocdEarlier || d.ocdLater {
		return meeting.EventPrefix + stableID(d.source.Spider, key)
	}
	return stableID(d.source.Spider, key)
}

func (d *differ) differences(old entry, imported bool, current model.Object) []model.FieldChange {
	before := parseObject(old.Seen)
	if imported && !d.ocdEarlier && meeting.IsEvent(parseObject(old.Final)) {
		// An event says less than a meeting, so both sides go through that form.
		current = meeting.FromEvent(d.source.Event(d.asMeeting(current), "", d.stage.run.config.Now()))
	} else if imported && d.lastShaper > 0 {
		// The file also has what the later stages added.
		before = slices.DeleteFunc(before, func(m model.Member) bool {
			value, given := current.Lookup(m.Name)
			return !given || value == nil && d.defaultsLater
		})
	}
	for _, name := range d.ignored {
		before, current = without(before, name), without(current, name)
	}
	return differences(before, current)
}

// without removes a field, or with dots a member of one.
func without(fields model.Object, name string) model.Object {
	if _, found := fields.Lookup(name); found {
		return fields.Without(name)
	}
	top, rest, _ := strings.Cut(name, ".")
	if inner, ok := fields.Get(top).(model.Object); ok {
		return fields.With(top, without(inner, rest))
	}
	return fields
}

func mark(fields model.Object, id string, change model.Change) model.Object {
	marked := append(make(model.Object, 0, len(fields)+len(marks)), fields...)
	marked = slices.DeleteFunc(marked, func(m model.Member) bool { return m.Name == changeField || m.Name == previousField })
	if own, given := fields.Lookup(idField); !given {
		marked = append(marked, model.Member{Name: idField, Value: id})
	} else if !model.Filled(own) || meeting.IsEvent(fields) {
		marked = marked.With(idField, id)
	}
	marked = append(marked, model.Member{Name: changeField, Value: string(change.Kind)})
	if change.Kind != model.ChangeChanged {
		return marked
	}
	previous := make(model.Object, len(change.Fields))
	for i, field := range change.Fields {
		previous[i] = model.Member{Name: field.Name, Value: field.Old}
	}
	return append(marked, model.Member{Name: previousField, Value: previous})
}

// remember keeps a page's items for the next run, each also as it came out if a script or ocd changed it.
func (d *differ) remember(sightings []sighting, out []model.Item) error {
	finals := map[string]model.Object{}
	if d.scriptLater || d.meetings {
		for _, item := range out {
			finals[model.Text(item.Fields.Get(idField))] = item.Fields
		}
	}
	for _, seen := range sightings {
		if final, delivered := finals[seen.ID]; delivered {
			seen.Final = model.Text(final)
		}
		if _, err := d.snapshot.Add(seen.key, seen.encode()); err != nil {
			return err
		}
		if d.found != nil && seen.change.Kind != model.ChangeNew {
			if _, err := d.found.Add(seen.bare, nil); err != nil {
				return err
			}
		}
		if seen.keyless {
			d.stage.Keyless++
		}
		if err := d.record(seen.key, seen.change); err != nil {
			return err
		}
	}
	return nil
}

func (d *differ) describe(report *model.Report) {
	if report.Changes == nil {
		report.Changes = &model.ChangeCounts{}
	}
	sum, own := report.Changes, d.stage.Diff.Counts
	if own.Compared {
		sum.Compared, sum.With = true, own.With
	}
	sum.New, sum.Changed = sum.New+own.New, sum.Changed+own.Changed
	sum.Unchanged, sum.Removed = sum.Unchanged+own.Unchanged, sum.Removed+own.Removed
	if repeated := slices.IndexFunc(d.stage.Report.Reasons, func(f model.Fault) bool { return f.Kind == duplicateKey }); repeated >= 0 && !d.meetings {
		report.Warnings = append(report.Warnings, fmt.Sprintf("diff dropped %s whose key (%s) an earlier item had; add a field to the key if they differ.",
			model.Count(d.stage.Report.Reasons[repeated].Count, "item"), strings.Join(d.key, ", ")))
	}
	if d.previous != nil && !own.Compared {
		report.Warnings = append(report.Warnings, fmt.Sprintf("No file matches %s, so every item is new.", model.WithoutPassword(d.previous.pattern())))
	}
}
