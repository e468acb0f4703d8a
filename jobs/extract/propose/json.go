package propose

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/model"
)

const (
	maxJSONFields = 40
	maxJSONDepth  = 6
)

// walk visits an object's members, and those of the objects in it, with their gjson paths.
func walk(object gjson.Result, path []string, visit func(path []string, value gjson.Result)) {
	object.ForEach(func(key, value gjson.Result) bool {
		inner := append(slices.Clone(path), gjson.Escape(key.String()))
		if value.IsObject() && len(inner) < maxJSONDepth {
			walk(value, inner, visit)
		} else {
			visit(inner, value)
		}
		return true
	})
}

var nextKey = regexp.MustCompile(`(?i)(^|\.)next(_?page)?(_?(url|link)|\.href|\.url)?$`)

// fromJSON takes the largest list of objects as the rows.
func (p *page) fromJSON() (items []model.ItemRule, follow []model.Follow, count int) {
	rows, rowsPath := p.JSON, "@this"
	if p.JSON.IsObject() {
		rows = gjson.Result{}
		walk(p.JSON, nil, func(steps []string, value gjson.Result) {
			path := strings.Join(steps, ".")
			if value.IsArray() && value.Get("0").IsObject() && len(value.Raw) > len(rows.Raw) {
				rows, rowsPath = value, path
			}
			if follow == nil && nextKey.MatchString(path) && strings.ContainsAny(value.Str, "/?") {
				follow = []model.Follow{{Selector: model.Selector{JSON: path}}}
			}
		})
	}
	all := rows.Array()
	if len(all) == 0 {
		return []model.ItemRule{{Fields: p.jsonFields(model.Selector{}, p.JSON)}}, follow, 1
	}
	rule := model.ItemRule{
		Each:   &model.Each{Selector: model.Selector{JSON: rowsPath}},
		Fields: p.jsonFields(model.Selector{}, all[:min(len(all), maxSampled)]...),
	}
	return []model.ItemRule{rule}, follow, len(all)
}

// jsonFields makes a field of each value that the objects hold, read through source.
func (p *page) jsonFields(source model.Selector, objects ...gjson.Result) []model.Field {
	var d draft
	for _, object := range objects {
		if !object.IsObject() {
			d.add(model.Field{Name: "value", Selector: model.Selector{JSON: "@this"}})
			break
		}
		walk(object, nil, func(steps []string, _ gjson.Result) {
			source.JSON = strings.Join(steps, ".")
			known := slices.ContainsFunc(d, func(f model.Field) bool { return f.Selector == source })
			if !known && len(d) < maxJSONFields && !strings.Contains(source.JSON, "@") {
				d.add(model.Field{Name: strings.Join(steps, "_"), Selector: source})
			}
		})
	}
	return d
}

// subjects are the JSON-LD types that a page is about, as against those that describe the site.
var subjects = regexp.MustCompile(`^(\w*(Event|Article|Posting|Product)|Recipe|Book|Movie|Course|Review|Restaurant|Hotel)$`)

// linkedData gives the page's commonest subject with its objects.
func (p *page) linkedData() (kind string, objects []gjson.Result) {
	byType := map[string][]gjson.Result{}
	var visit func(value gjson.Result, depth int)
	visit = func(value gjson.Result, depth int) {
		if name := value.Get(`\@type`).Str; value.IsObject() && subjects.MatchString(name) {
			byType[name] = append(byType[name], value)
		} else if value.Type == gjson.JSON && depth < maxJSONDepth {
			value.ForEach(func(_, inner gjson.Result) bool {
				visit(inner, depth+1)
				return true
			})
		}
	}
	for _, block := range p.all(p.root(), `script[type*="ld+json"]`) {
		if block.FirstChild != nil && gjson.Valid(block.FirstChild.Data) {
			visit(gjson.Parse(block.FirstChild.Data), 0)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		if len(byType[name]) > len(objects) {
			kind, objects = name, byType[name]
		}
	}
	return kind, objects
}

func (p *page) linkedList() (model.ItemRule, int) {
	kind, objects := p.linkedData()
	return model.ItemRule{
		Type: strings.ToLower(kind), Each: &model.Each{Selector: model.Selector{JSONLD: kind}},
		Fields: p.jsonFields(model.Selector{}, objects[:min(len(objects), maxSampled)]...),
	}, len(objects)
}
