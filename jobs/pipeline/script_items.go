package pipeline

import (
	"context"
	"slices"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

func (sc *scripted) items(ctx context.Context, _ *page, items []model.Item) ([]model.Item, error) {
	var (
		mine   []model.Item
		given  []starlark.Value
		digits script.Digits
	)
	for _, item := range items {
		if sc.stage.touches(item.Type) {
			mine, given = append(mine, item), append(given, script.FromValue(item.Fields))
			sc.noteShape(item)
			digits.Note(item.Fields)
		}
	}
	if len(mine) == 0 || !sc.due() {
		return items, nil
	}
	results, err := sc.runOnList(digits.Within(ctx), given, mine[0].URL)
	if err != nil {
		return nil, err
	}
	changed, err := sc.toItems(results, given, mine, &digits)
	if err != nil {
		return nil, err
	}
	return sc.weave(items, changed), nil
}

func (sc *scripted) noteShape(item model.Item) {
	saved := sc.stage.Script
	if len(saved.Shapes) < mostTypes && !slices.ContainsFunc(saved.Shapes, func(s shape) bool { return s.Type == item.Type }) {
		saved.Shapes = append(saved.Shapes, shape{Type: item.Type, Fields: item.Fields[:min(len(item.Fields), fieldsOfType)].Names()})
	}
}

// toItems puts a type and a source beside each result. An item that was given keeps its own.
// One that the script built takes the page's source, and the type that its fields fit best.
func (sc *scripted) toItems(results, given []starlark.Value, sources []model.Item, digits *script.Digits) ([]model.Item, error) {
	origins := make(map[starlark.Value]int, len(given))
	for i, value := range given {
		origins[value] = i
	}
	items := make([]model.Item, len(results))
	for i, result := range results {
		fields, err := toObject(result, "an item", digits)
		if err != nil {
			return nil, err
		}
		if origin, found := origins[result]; found {
			items[i] = sources[origin]
		} else if len(results) == len(sources) {
			items[i] = model.Item{Type: sc.typeOf(fields, sources[i].Type), URL: sources[i].URL}
		} else if len(sources) > 0 {
			items[i] = model.Item{Type: sc.typeOf(fields, sources[0].Type), URL: sources[0].URL}
		} else {
			items[i] = model.Item{Type: sc.typeOf(fields, "")}
		}
		items[i].Fields = fields
	}
	return items, nil
}

// typeOf settles a tie in favour of the likely type.
func (sc *scripted) typeOf(fields model.Object, likely string) string {
	candidates := sc.stage.Script.Shapes
	if i := slices.IndexFunc(candidates, func(s shape) bool { return s.Type == likely }); i > 0 {
		candidates = append([]shape{candidates[i]}, candidates...)
	}
	if len(candidates) == 0 {
		candidates = slices.DeleteFunc(slices.Clone(sc.stage.input.list), func(s shape) bool { return !sc.stage.touches(s.Type) })
	}
	return likeliestType(fields, candidates)
}

// weave puts the results where the touched items stood, and any extra ones last.
func (sc *scripted) weave(items, results []model.Item) []model.Item {
	if len(sc.stage.Types) == 0 {
		return results
	}
	out := make([]model.Item, 0, len(items))
	for _, item := range items {
		if !sc.stage.touches(item.Type) {
			out = append(out, item)
		} else if len(results) > 0 {
			out, results = append(out, results[0]), results[1:]
		}
	}
	return append(out, results...)
}

func (sc *scripted) finalise(ctx context.Context) ([]model.Item, error) {
	result, err := sc.call(ctx, sc.onEnd)
	if err != nil || result == starlark.None || sc.stage.chain != itemsChain {
		return nil, err
	}
	results := []starlark.Value{result}
	if _, single := result.(starlark.Mapping); !single {
		if results, err = elements(result); err != nil {
			return nil, err
		}
	}
	return sc.toItems(results, nil, nil, nil)
}
