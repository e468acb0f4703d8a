package pipeline

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/pipeline/meeting"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// importNewestFile copies the file into the run's own keys, where a resume finds it
// whatever has been delivered since.
func (d *differ) importNewestFile(ctx context.Context) error {
	targets := d.stage.run.config.Targets
	name, body, err := targets.Newest(ctx, d.previous.pattern())
	if errors.Is(err, model.ErrNotFound) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("find the previous results: %w", err)
	}
	defer body.Close()
	read, kept, err := d.importRecords(ctx, name, d.previous.records(ctx, targets, name, body))
	switch {
	case err != nil:
		return fmt.Errorf("read the previous results in %s: %w", name, err)
	case read > 0 && kept == 0 && d.meetings:
		return fmt.Errorf("%s holds no meeting whose id starts with %s/, this spider's name; remove the file if a faulty run wrote it", name, d.source.Spider)
	case read > 0 && kept == 0:
		return fmt.Errorf("no item in %s has the key %s; remove the file if a faulty run wrote it", name, strings.Join(d.key, ", "))
	}
	d.stage.run.config.Log(model.LogInfo, fmt.Sprintf("Comparing with %s in %s.", model.Count(kept, "item"), name))
	return nil
}

// importRun reads the items of a baseline from before the spider had a diff stage.
func (d *differ) importRun(ctx context.Context, run *model.Run) error {
	_, kept, err := d.importRecords(ctx, fmt.Sprintf("run %d", run.ID), d.stage.run.config.Store.Records(ctx, run.ID, 0))
	if kept == 0 {
		*d.stage.Diff = diffProgress{}
	}
	return err
}

func (d *differ) importRecords(ctx context.Context, name string, records iter.Seq2[model.Record, error]) (read, kept int64, err error) {
	into := source{Run: d.stage.run.config.Run.ID, Space: fmt.Sprintf("previous:%d", d.stage.index), Imported: true}
	*d.stage.Diff = diffProgress{Sources: []source{into}, Counts: model.ChangeCounts{Compared: true, With: name}}
	err = d.stage.run.config.Keys.Import(ctx, into.Space, func(yield func(store.KeyValue, error) bool) {
		for record, err := range records {
			if err != nil {
				yield(store.KeyValue{}, err)
				return
			}
			item := record.Item()
			if item.Fields.Get(changeField) == string(model.ChangeRemoved) && !d.meetings {
				continue
			}
			read++
			key, e, usable := d.imported(item)
			if !usable {
				continue
			}
			if kept++; !d.meetings || !meeting.Cancelled(item.Fields) {
				d.stage.Diff.Imported++
			}
			if !yield(store.KeyValue{Key: key, Value: e.encode()}, nil) {
				return
			}
		}
	})
	if err != nil {
		return 0, 0, err
	}
	return read, kept, nil
}

// imported makes an entry of a delivered item, unless it has no key or is not this stage's.
func (d *differ) imported(item model.Item) (_ store.Key, _ entry, usable bool) {
	fields, event := item.Fields, meeting.IsEvent(item.Fields)
	if item.Type == "" {
		item.Type = d.typeOfImported(fields, event)
	}
	values, empty := d.keyOf(fields)
	if empty == len(values) || !d.stage.touches(item.Type) {
		return store.Key{}, entry{}, false
	}
	e := entry{ID: model.Text(fields.Get(idField)), Type: item.Type, URL: item.URL, Seen: model.Text(fields)}
	if d.meetings {
		m := d.asMeeting(fields)
		// A combined file holds the meetings of other spiders, which must not be cancelled.
		if spider, _ := meeting.Identity(m); spider != "" && spider != d.source.Spider {
			return store.Key{}, entry{}, false
		}
		if event && !d.ocdEarlier {
			e.Final, e.Seen = e.Seen, model.Text(m)
		}
	} else if d.lastShaper > 0 {
		e.Final = e.Seen
	}
	return hashOf(values), e, true
}

func (d *differ) typeOfImported(fields model.Object, event bool) string {
	candidates := d.stage.input.list
	if event || d.stage.input.moreTypes {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(s shape) bool { return !d.stage.touches(s.Type) })
	}
	if len(candidates) == 0 && len(d.stage.Types) > 0 {
		return d.stage.Types[0]
	}
	return likeliestType(fields, candidates)
}
