package api

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"trawl.example/trawl/model"
	"trawl.example/trawl/web/results"
)

// Search is the part of a request that picks items of a run.
type Search struct {
	OfRun
	Text  string `query:"q" doc:"Text to look for in every value, in any letter case."`
	Type  string `query:"type" doc:"An item type."`
	Field string `query:"field" doc:"A field to compare with value."`
	Is    string `query:"is" enum:"contains,equal,unequal,below,above,empty,filled" default:"equal" doc:"How the field is compared."`
	Value string `query:"value"`
}

func (s Search) filter() model.ItemFilter {
	return model.ItemFilter{Text: s.Text, Type: s.Type, Field: s.Field, Is: s.Is, Value: s.Value}
}

func (a *api) streamItems(ctx context.Context, in *struct {
	Search
	From  int64 `query:"from" minimum:"0" doc:"The index of the first item to look at, from 0."`
	Limit int64 `query:"limit" minimum:"0" doc:"The most items to send. By default, all."`
}, w http.ResponseWriter,
) error {
	run, err := a.runWith(ctx, in.ID, model.PartItems)
	if err != nil {
		return err
	}
	match, err := results.Matcher(in.filter())
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", results.LinesType)
	out, next, sent := bufio.NewWriterSize(w, 64<<10), in.From, int64(0)
	for record, err := range results.Candidates(ctx, a.store, run.ID, in.filter(), in.From) {
		if err != nil {
			return err
		}
		if record.Index != next {
			break
		}
		if next++; !match(record) {
			continue
		}
		// The writer keeps its first error, so the second call reports both.
		_, _ = out.WriteString(record.JSON)
		if err := out.WriteByte('\n'); err != nil {
			return err
		}
		if sent++; sent == in.Limit {
			return out.Flush()
		}
	}
	if next < run.Items {
		return fmt.Errorf("the items of run %d were removed while they were being sent", run.ID)
	}
	return out.Flush()
}

// item is an item with what travels beside it.
type item struct {
	Index  int64           `json:"index" doc:"Its place among the run's items, from 0."`
	Type   string          `json:"type"`
	URL    string          `json:"url" doc:"The page that it came from."`
	Fields json.RawMessage `json:"fields"`
}

func itemOf(record model.Record) item {
	return item{record.Index, record.Type, record.URL, json.RawMessage(record.JSON)}
}

// step makes a page of one step of a search.
func step[Row any](found results.Found[Row]) page[Row] {
	if !found.More {
		return page[Row]{rows: found.Rows}
	}
	return page[Row]{found.Rows, strconv.FormatInt(found.Next, 10)}
}

func (a *api) searchItems(ctx context.Context, in *struct {
	Search
	Paging[int64]
},
) (page[item], error) {
	if _, err := a.runWith(ctx, in.ID, model.PartItems); err != nil {
		return page[item]{}, err
	}
	found, err := results.Items(ctx, a.store, in.ID, in.filter(), max(in.Cursor, 0), in.size())
	return mapped(step(found), itemOf), err
}

func (a *api) getItem(ctx context.Context, in *struct {
	OfRun
	Index int64 `path:"index" doc:"The item's place, from 0."`
},
) (item, error) {
	if _, err := a.runWith(ctx, in.ID, model.PartItems); err != nil {
		return item{}, err
	}
	record, err := results.Item(ctx, a.store, in.ID, in.Index)
	return itemOf(record), err
}
