package results

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Items takes one step of a search of a run's items, from the given index.
func Items(ctx context.Context, st *store.Store, runID int64, filter model.ItemFilter, from int64, limit int) (Found[model.Record], error) {
	match, err := Matcher(filter)
	if err != nil {
		return Found[model.Record]{}, err
	}
	return scan(Candidates(ctx, st, runID, filter, from), from, limit, match)
}

// Candidates yields a run's items from the given index. Many that cannot pass the filter come
// with only their index, and its Matcher refuses those.
func Candidates(ctx context.Context, st *store.Store, runID int64, filter model.ItemFilter, from int64) iter.Seq2[model.Record, error] {
	return st.SiftedRecords(ctx, runID, from, sieveFor(filter))
}

// Item loads the item with the index.
func Item(ctx context.Context, st *store.Store, runID, index int64) (model.Record, error) {
	for record, err := range st.Records(ctx, runID, index) {
		if err != nil || record.Index == index {
			return record, err
		}
		break
	}
	return model.Record{}, model.Refuse(model.ErrNotFound, "run %d has no such item", runID)
}

// Matcher gives the test of whether an item passes the filter.
func Matcher(filter model.ItemFilter) (func(model.Record) bool, error) {
	if filter.Field != "" && !slices.Contains(model.Comparisons, filter.Is) {
		return nil, model.Refuse(model.ErrBadInput, "%q is no comparison; %s", filter.Is, model.Suggest(filter.Is, model.Comparisons))
	}
	text := sought(filter.Text)
	// A look at the raw JSON rules out most items without parsing them.
	escaped := inJSON(text)
	field, wanted := gjson.Escape(filter.Field), sought(filter.Value)
	return func(r model.Record) bool {
		return (filter.Type == "" || r.Type == filter.Type) &&
			(text == "" || contains(r.JSON, escaped) && holds(gjson.Parse(r.JSON), text)) &&
			(field == "" || compares(gjson.Get(r.JSON, field), filter.Is, wanted))
	}, nil
}

// holds looks for text in the values, at any depth, and not in the keys.
func holds(value gjson.Result, text string) bool {
	if value.Type != gjson.JSON {
		return contains(model.Text(model.FromJSON(value)), text)
	}
	found := false
	value.ForEach(func(_, inner gjson.Result) bool {
		found = holds(inner, text)
		return !found
	})
	return found
}

func compares(field gjson.Result, is, wanted string) bool {
	value := model.FromJSON(field)
	switch is {
	case "empty":
		return !model.Filled(value)
	case "filled":
		return model.Filled(value)
	case "contains":
		return holds(field, wanted)
	case "equal":
		return order(field, wanted) == 0
	case "unequal":
		return order(field, wanted) != 0
	case "below":
		return value != nil && order(field, wanted) < 0
	}
	return value != nil && order(field, wanted) > 0
}

// order compares numbers by value, and anything else as text, which suits dates too.
func order(field gjson.Result, wanted string) int {
	if field.Type == gjson.Number {
		// Long IDs differ in digits that a float does not keep.
		have, haveErr := strconv.ParseInt(field.Raw, 10, 64)
		if want, err := strconv.ParseInt(wanted, 10, 64); err == nil && haveErr == nil {
			return cmp.Compare(have, want)
		}
		if want, err := strconv.ParseFloat(wanted, 64); err == nil {
			return cmp.Compare(field.Num, want)
		}
	}
	return strings.Compare(strings.ToLower(model.Text(model.FromJSON(field))), wanted)
}

// Visits takes one step of a search of a run's requests, by outcome and by text in the URL or the error.
func Visits(ctx context.Context, st *store.Store, runID int64, outcome model.Outcome, text string, from int64, limit int) (Found[model.Visit], error) {
	text = sought(text)
	return scan(st.Visits(ctx, runID, from), from, limit, func(visit model.Visit) bool {
		return (outcome == "" || visit.Outcome == outcome) && (contains(visit.URL, text) || contains(visit.Error, text))
	})
}
