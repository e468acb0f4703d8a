package extract

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"trawl.example/trawl/jobs/extract/slim"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

func sharedFile(tb testing.TB, name string) []byte {
	tb.Helper()
	content, err := os.ReadFile(testkit.Shared(tb, name))
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

func savedPage(tb testing.TB, name string) *model.Response {
	return response("text/html; charset=utf-8", string(sharedFile(tb, "pages/"+name)))
}

func TestSelectorsGiveWhatScrapyGivesOnSlimmedAndWholePages(t *testing.T) {
	var cases []struct {
		model.Selector
		File   string
		Values []any
	}
	if err := json.Unmarshal(sharedFile(t, "selectors.json"), &cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, c := range cases {
		rule := model.ItemRule{Fields: []model.Field{{Name: "v", Selector: c.Selector, All: true}}}
		e, problems := compileDefinition(t, &model.Definition{Pages: []model.Page{{Items: []model.ItemRule{rule}}}})
		if problems != nil {
			t.Fatal(problems)
		}
		for _, slimmer := range []*slim.Slimmer{e.types[0].slimmer, nil} {
			e.types[0].slimmer = slimmer
			x, err := e.Page(t.Context(), &model.Request{}, savedPage(t, c.File), nil)
			if got, want := itemLines(x), `{"v":`+model.Text(c.Values)+`}`; err != nil || got != want {
				t.Errorf("%s: %s%s (slimmed: %v)\n got %s, %v\nwant %s", c.File, c.CSS, c.XPath, slimmer != nil, got, err, want)
			}
		}
	}
}

func TestSpidersYieldTheMeetingsOfSavedPages(t *testing.T) {
	for _, c := range []struct{ file, rule, first, starts string }{
		{
			file: "il_elections_agenda.html",
			rule: `each: {css: "#ContentPlaceHolder1_gvAgenda > tbody > tr:has(> td:nth-child(4))"}, fields: [
				{name: start, css: "td:nth-child(-n+2)", join: " ", type: datetime},
				{name: town, css: "td:nth-child(3)"},
				{name: agenda, css: a, type: url}]`,
			first: `{"start":"2019-07-01T10:30:00-05:00","town":"Springfield","agenda":"https://site.example/DocDisplay.aspx?Doc=/Downloads/AboutTheBoard/PDF/07_01_19Agenda.pdf"}`,
			starts: "2019-07-01 2019-08-21 2019-09-16 2019-10-16 2019-11-18 2019-12-17 " +
				"2020-01-09 2020-02-19 2020-03-16 2020-04-17 2020-05-18 2020-06-16",
		},
		{
			file: "chi_schools_cal.html",
			rule: `each: {xpath: "//*[@id='content-primary']/table/tbody/tr[position() > 1]"}, fields: [
				{name: start, xpath: "td[1]", type: datetime},
				{name: location, xpath: "td[2]", fields: [{name: name, css: "::text"}, {name: address, xpath: ".", regex: '\d.*\d{5}'}]}]`,
			first: `{"start":"2019-07-24T10:30:00-05:00","location":{"name":"CPS Loop Office","address":"42 W. Madison Street, Garden Level Chicago, IL 60602"}}`,
			starts: "2019-07-24 2019-08-28 2019-09-25 2019-10-23 2019-11-20 2019-12-18 2020-01-22 " +
				"2020-02-26 2020-03-25 2020-04-22 2020-05-27 2020-06-24 2020-07-22 2020-08-26",
		},
		{
			file: "chi_fire_benefit_fund.html",
			rule: `each: {css: ".tab-pane.active .col-sm-2:nth-child(2)", split: br}, where: item.start, fields: [
				{name: start, xpath: ".", type: date},
				{name: year, xpath: "preceding::h3[1]", type: integer}]`,
			first: `{"start":"2019-01-25","year":2019}`,
			starts: "2019-01-25 2019-02-20 2019-03-18 2019-04-22 2019-05-15 2019-06-19 " +
				"2019-07-17 2019-08-21 2019-09-18 2019-10-16 2019-11-20 2019-12-18",
		},
	} {
		x := mustRead(t, "timezone: America/Chicago\n"+onePage("items: [{"+c.rule+"}]"), savedPage(t, c.file))
		var starts []string
		for _, item := range x.Items {
			day, _, _ := strings.Cut(model.Text(item.Fields.Get("start")), "T")
			starts = append(starts, day)
		}
		if !slices.Equal(starts, strings.Fields(c.starts)) || !strings.HasPrefix(itemLines(x), c.first) || len(x.Unconverted) > 0 {
			t.Errorf("%s gave\n%s\n%v", c.file, itemLines(x), x.Unconverted)
		}
	}
}
