package editor

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"trawl.example/trawl/jobs/extract/propose"
	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	view "trawl.example/trawl/templates/editor"
	"trawl.example/trawl/web/editor/form"
	"trawl.example/trawl/web/editor/mirror"
)

// pick answers a click on the page: with a path it aims that selector, and otherwise it makes a field.
func (d *draft) pick(context.Context) (answer, error) {
	_, survey, err := d.survey()
	if err != nil {
		return answer{}, err
	}
	var picked mirror.Picked
	if owner := d.path(); owner != nil {
		picked, err = survey.Aim(int(d.Int("node")), owner.String())
	} else {
		picked, err = survey.Add(int(d.Int("node")), d.Get("near"))
	}
	result := answer{Edits: picked.Edits, Show: picked.Path.String()}
	if len(d.def.Pages) == 0 {
		result.Edits = slices.Insert(result.Edits, 0, view.Set(view.Path{"pages", 0, "name"}, "listing"))
	}
	if picked.Added != nil && picked.Path[2] == "follow" {
		result.Edits = append(result.Edits, d.receive(picked.Path[3].(int), picked.Added.Name)...)
	}
	return result, err
}

// receive puts a follow rule's new data into the items of the page type that it leads to.
func (d *draft) receive(rule int, name string) []view.Edit {
	target := d.pagePosition(d.pageType(d.page).Follow[rule].Page)
	if target < 0 || len(d.def.Pages[target].Items) != 1 || fieldNamed(d.def.Pages[target].Items[0].Fields, name) >= 0 {
		return nil
	}
	return []view.Edit{view.Add(view.Path{"pages", target, "items", 0, "fields"}, fromData(name))}
}

func (d *draft) pagePosition(name string) int {
	return slices.IndexFunc(d.def.Pages, func(page model.Page) bool { return page.Name == name })
}

func fieldNamed(fields []model.Field, name string) int {
	return slices.IndexFunc(fields, func(field model.Field) bool { return field.Name == name })
}

func fromData(name string) model.Field {
	return model.Field{Name: name, Expr: form.Member("page.data", name)}
}

var itemInExpression = regexp.MustCompile(`\bitem([.\[])`)

// follow turns an items rule into a link from each row to a new page type. The row's fields travel along as data.
func (d *draft) follow(ctx context.Context) (answer, error) {
	rules, ruleAt, fieldAt := d.pageType(d.page).Items, d.position(3), d.position(5)
	if ruleAt < 0 || ruleAt >= len(rules) || fieldAt < 0 || fieldAt >= len(rules[ruleAt].Fields) {
		return answer{}, model.Refuse(model.ErrBadInput, "there is no such field")
	}
	rule, link := rules[ruleAt], rules[ruleAt].Fields[fieldAt].Name
	row, unlinked, err := d.linkedRow(ctx, link)
	if err != nil {
		return answer{}, err
	}
	s, err := d.take(ctx, model.Request{URL: literal(model.Text(row.Get(link))), Page: d.freePageName(), Data: row})
	if err != nil {
		return answer{}, err
	}
	at := view.Path{"pages", d.page}
	result := answer{Page: new(len(d.def.Pages)), Snapshot: s.view(), Edits: []view.Edit{
		view.Add(at.To("follow"), model.Follow{
			Each: rule.Each, Expr: form.Member("data", link), Page: s.request.Page,
			Where: itemInExpression.ReplaceAllString(rule.Where, "data$1"),
		}),
		view.Copy(at.To("follow", len(d.pageType(d.page).Follow), "data"), at.To("items", ruleAt, "fields")),
		view.Remove(at.To("items", ruleAt)),
		view.Add(view.Path{"pages"}, model.Page{Name: s.request.Page, Items: []model.ItemRule{detailRule(rule, s.response)}}),
	}}
	if unlinked > 0 {
		result.Tone, result.Message = ui.Warn, "The list had "+ui.Count(unlinked, "row")+" without this link. Such rows now give no item."
	}
	return result, nil
}

// linkedRow gives the first item of the page in view that has the link, and counts those without it.
func (d *draft) linkedRow(ctx context.Context, link string) (row model.Object, unlinked int, err error) {
	extraction, err := d.extract(ctx, d.page)
	if err != nil {
		return nil, 0, model.Refuse(model.ErrBadInput, "%v", err)
	}
	for _, item := range slices.Backward(extraction.Items) {
		if value, has := item.Fields.Lookup(link); model.Filled(value) {
			row = item.Fields
		} else if has {
			unlinked++
		}
	}
	if row == nil {
		return nil, 0, model.Refuse(model.ErrBadInput, "no row on this page has a link in %s", link)
	}
	return row, unlinked, nil
}

func (d *draft) freePageName() string {
	name := "detail"
	for n := 2; d.pagePosition(name) >= 0; n++ {
		name = fmt.Sprint("detail", n)
	}
	return name
}

func detailRule(row model.ItemRule, page *model.Response) model.ItemRule {
	rule := model.ItemRule{Type: row.Type}
	for _, field := range row.Fields {
		if !field.Hidden {
			rule.Fields = append(rule.Fields, fromData(field.Name))
		}
	}
	for _, field := range propose.Detail(page) {
		if fieldNamed(rule.Fields, field.Name) < 0 {
			rule.Fields = append(rule.Fields, field)
		}
	}
	return rule
}
