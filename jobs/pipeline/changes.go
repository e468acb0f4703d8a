package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/pipeline/meeting"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// listedKinds are the changes that a run keeps, in the order in which they are listed.
var listedKinds = []model.ChangeKind{model.ChangeChanged, model.ChangeRemoved, model.ChangeNew}

func changeSpace(kind model.ChangeKind) string { return store.Lasting + string(kind) }

// change describes an item for the list of changes, if it will be on that list.
func (d *differ) change(e entry, kind model.ChangeKind, fields model.Object, changed []model.FieldChange) model.Change {
	if kind == model.ChangeUnchanged || !d.stage.Diff.Counts.Compared {
		return model.Change{Kind: kind}
	}
	if kind != model.ChangeChanged {
		for _, member := range fields.Without(marks...) {
			field := model.FieldChange{Name: member.Name, New: member.Value}
			if kind == model.ChangeRemoved {
				field.Old, field.New = field.New, nil
			}
			changed = append(changed, field)
		}
	}
	if d.meetings && (len(d.stage.Key) == 0 || meeting.IsEvent(fields)) {
		fields = d.asMeeting(fields)
	}
	key := make([]string, len(d.key))
	for i, name := range d.key {
		key[i] = model.Text(lookup(fields, name))
	}
	return model.Change{ID: e.ID, Kind: kind, Type: e.Type, URL: e.URL, Key: strings.Join(key, ", "), Fields: changed}
}

// record counts a change, and keeps it unless this is a first run, where all is new.
func (d *differ) record(key store.Key, change model.Change) error {
	counts := &d.stage.Diff.Counts
	switch change.Kind {
	case model.ChangeUnchanged:
		counts.Unchanged++
		return nil
	case model.ChangeNew:
		counts.New++
	case model.ChangeChanged:
		counts.Changed++
	case model.ChangeRemoved:
		counts.Removed++
	}
	if counts.Compared {
		_, err := d.changes[change.Kind].Add(key, encodeChange(change))
		return err
	}
	return nil
}

// encodeChange does without encoding/json, which would lose the digits and the order of scraped values.
func encodeChange(change model.Change) []byte {
	fields := make(model.Object, len(change.Fields))
	for i, field := range change.Fields {
		fields[i] = model.Member{Name: field.Name, Value: []any{field.Old, field.New}}
	}
	return model.Object{
		{Name: "id", Value: change.ID}, {Name: "type", Value: change.Type}, {Name: "url", Value: change.URL},
		{Name: "key", Value: change.Key}, {Name: "fields", Value: fields},
	}.AppendJSON(nil)
}

func decodeChange(kind model.ChangeKind, saved store.PlacedKey) model.Change {
	object := parseObject(string(saved.Value))
	text := func(name string) string { return model.Text(object.Get(name)) }
	change := model.Change{
		Cursor: cursorOf(kind, saved.Place),
		ID:     text("id"), Kind: kind, Type: text("type"), URL: text("url"), Key: text("key"),
	}
	for _, field := range object.Get("fields").(model.Object) {
		values := field.Value.([]any)
		change.Fields = append(change.Fields, model.FieldChange{Name: field.Name, Old: values[0], New: values[1]})
	}
	return change
}

// ChangeQuery picks a page of a run's changes.
type ChangeQuery struct {
	// Kind is empty for every kind.
	Kind model.ChangeKind
	// After is the Cursor of the last change of the page before.
	After string
	// Limit defaults to 100.
	Limit int
}

// Changes lists a run's changed items, then those removed, then the new ones, each in the order
// in which the run met them. A run that had nothing to compare with has none.
func Changes(ctx context.Context, st *store.Store, run *model.Run, query ChangeQuery) ([]model.Change, error) {
	first, after, err := parseCursor(query.After)
	if err != nil {
		return nil, err
	}
	changes := []model.Change{}
	for _, kind := range listedKinds[first:] {
		if query.Kind == "" || query.Kind == kind {
			for saved, err := range st.Keys(ctx, run.ID, changeSpace(kind), after) {
				if err != nil {
					return nil, err
				}
				if changes = append(changes, decodeChange(kind, saved)); len(changes) >= cmp.Or(query.Limit, 100) {
					return changes, nil
				}
			}
		}
		after = store.KeyPlace{}
	}
	return changes, nil
}

func cursorOf(kind model.ChangeKind, place store.KeyPlace) string {
	return fmt.Sprintf("%s-%d-%d", kind, place.Block, place.Index)
}

func parseCursor(cursor string) (kind int, after store.KeyPlace, _ error) {
	if cursor == "" {
		return 0, after, nil
	}
	name, place, _ := strings.Cut(cursor, "-")
	_, err := fmt.Sscanf(place, "%d-%d", &after.Block, &after.Index)
	if kind = slices.Index(listedKinds, model.ChangeKind(name)); err != nil || kind < 0 || cursor != cursorOf(listedKinds[kind], after) {
		return 0, after, model.Refuse(model.ErrBadInput, "%.60q is not a place in a list of changes", cursor)
	}
	return kind, after, nil
}
