package extract

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/model"
)

// rows is a compiled each. Without a selector, the page is the one row.
type rows struct {
	selector *selector
	lines    bool
}

func (c *compiler) rows(path string, each *model.Each) rows {
	if each == nil {
		return rows{}
	}
	c.OneOf(path+".split", each.Split, "br")
	s := c.selector(path, each.Selector, nil)
	if s == nil {
		c.Add(path, "each needs one of css, xpath, json and jsonld")
	}
	return rows{s, each.Split != ""}
}

func (r *reader) eachRow(rows rows, read func(match)) {
	if rows.selector == nil {
		read(match{})
		return
	}
	r.find(rows.selector, match{}, true, func(row match) bool {
		switch {
		case row.doc == nil && row.json.Type == gjson.Null:
		case !rows.lines:
			read(row)
		default:
			if row = r.asMarkup(row); row.doc != nil {
				for _, line := range row.doc.Lines(row.node) {
					read(match{doc: row.doc, node: line})
				}
			}
		}
		r.fail(r.ctx.Err())
		return true
	})
}

type itemRule struct {
	path     string
	itemType string
	rows     rows
	fields   *fieldList
	where    *expression
}

func (c *compiler) itemRule(path string, source model.ItemRule) *itemRule {
	rule := &itemRule{path: path, itemType: cmp.Or(source.Type, model.DefaultItemType), rows: c.rows(path+".each", source.Each)}
	rule.fields = c.fields(path+".fields", source.Fields, place{itemType: rule.itemType, row: rule.rows.selector})
	rule.where = c.filter(path+".where", source.Where, "item")
	if rule.fields != nil {
		return rule
	}
	if source.Each == nil {
		rule.rows.selector = c.selector(path, model.Selector{JSON: "@this"}, nil)
	} else if source.Each.JSON+source.Each.JSONLD == "" {
		c.Add(path, "the rule needs fields; only a JSON row can be an item as it is")
	}
	return rule
}

func (r *reader) readItem(rule *itemRule, row match) {
	faults := len(r.out.Unconverted)
	var item model.Object
	switch {
	case rule.fields != nil:
		item = r.readFields(rule.fields, row, nil)
	case row.json.IsObject():
		item, _ = model.FromJSON(row.json).(model.Object)
	default:
		r.fail(fmt.Errorf("%s: a row is not a JSON object, so the rule needs fields", rule.path))
	}
	if !r.passes(rule.where, item) {
		// The faults of a row that is no item, such as a table's heading, are nobody's concern.
		r.out.Unconverted = r.out.Unconverted[:faults]
		return
	}
	r.addItem(rule.itemType, rule.fields.shown(item))
}

func (r *reader) addItem(itemType string, fields model.Object) {
	r.out.Items = append(r.out.Items, model.Item{Type: itemType, URL: r.response.URL, Fields: fields})
}
