package propose_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/extract/propose"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/testkit"
)

func response(body string) *model.Response {
	return &model.Response{URL: "https://www.shop.test/list", Status: 200, Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: []byte(body)}
}

// extract runs a definition on a page, and gives its items as JSON with its links after them.
func extract(t *testing.T, def *model.Definition, page *model.Response) (found []string) {
	t.Helper()
	source, err := definition.YAML(def)
	if err == nil {
		_, err = crawl.Check([]byte(source))
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	got, err := crawl.Extract(t.Context(), []byte(source), &model.Request{URL: page.URL}, page)
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range got.Items {
		found = append(found, string(item.Fields.AppendJSON(nil)))
	}
	for _, link := range got.Links {
		found = append(found, link.URL)
	}
	return found
}

func proposed(t *testing.T, page *model.Response) (propose.Proposal, []string) {
	t.Helper()
	proposal, err := propose.Spider(page)
	if err != nil {
		t.Fatal(err)
	}
	return proposal, extract(t, proposal.Definition, page)
}

const menu = `<nav><ul><li><a href="/a">About us</a><li><a href="/b">Our blog</a><li><a href="/c">Contact</a><li><a href="/d">Delivery</a></ul></nav>`

func TestProposals(t *testing.T) {
	for name, c := range map[string]struct{ page, detail, want string }{
		"cards": {menu + `<div class="grid">
			<div class="card col-md-4"><a href="/1"><img src="1.jpg"></a><h3><a href="/1">Kettle</a></h3><p class="card-price">$12.50</p><button>Buy</button></div>
			<div class="card col-md-4"><a href="/2"><img src="2.jpg"></a><h3><a href="/2">Lamp</a></h3><p class="card-price">$1,200.00</p><button>Buy</button></div>
			</div><a href="?p=2">Next »</a>`, "a",
			`{"url":"https://www.shop.test/1","image":"https://www.shop.test/1.jpg","title":"Kettle","price":12.5}
			{"url":"https://www.shop.test/2","image":"https://www.shop.test/2.jpg","title":"Lamp","price":1200}
			https://www.shop.test/list?p=2`},
		"a table": {menu + `<table><tr><th>Meeting date<th>Room<th>Agenda
			<tr><td>May 4, 2026<td>007<td><a href="a.pdf">PDF</a><tr><td>June 1, 2026<td>012<td><a href="b.pdf">Draft</a></table>`, "",
			`{"meeting_date":"2026-05-04","room":"007","agenda":"PDF","agenda_url":"https://www.shop.test/a.pdf"}
			{"meeting_date":"2026-06-01","room":"012","agenda":"Draft","agenda_url":"https://www.shop.test/b.pdf"}`},
		"JSON-LD": {`<script type="application/ld+json">[{"@type":"Event","name":"A","location":{"name":"Hall"}},{"@type":"Event","name":"B"}]</script>`, "",
			`{"name":"A","location_name":"Hall"}
			{"name":"B","location_name":null}`},
		"JSON": {`{"links":{"next":"/list?page=2"},"data":{"rows":[{"id":1,"a.b":true},{"id":2,"tags":["x"]}]}}`, "",
			`{"id":1,"a_b":true,"tags":null}
			{"id":2,"a_b":null,"tags":["x"]}
			https://www.shop.test/list?page=2`},
		"no list": {`<h1>Kettle</h1><span class="price">9,50 €</span><dl><dt>Colour<dd>Red</dl>`, "",
			`{"title":"Kettle","price":9.5,"colour":"Red","url":"https://www.shop.test/list"}`},
	} {
		t.Run(name, func(t *testing.T) {
			proposal, got := proposed(t, response(c.page))
			if want := strings.ReplaceAll(c.want, "\t", ""); strings.Join(got, "\n") != want || proposal.DetailLink != c.detail {
				t.Errorf("detail link %q with\n%s\nwant\n%s", proposal.DetailLink, strings.Join(got, "\n"), want)
			}
		})
	}
}

// The main lists are model-labelled. Of the other saved pages, three describe one meeting,
// and four lay their meetings out by column, in a menu, or among other text.
func TestTheMainListsOfSavedPages(t *testing.T) {
	for name, want := range map[string]struct {
		rows  int
		holds string
	}{
		"chi_board_elections":                   {7, `"2023-11-28"`},
		"chi_housing_authority":                 {6, "Tuesday, June 19"},
		"chi_housing_authority_minutes":         {237, `"2001-01-16"`},
		"chi_labor_retirement_fund":             {25, "December 2019 Board Mtg"},
		"chi_metro_pier_exposition":             {19, "April_2019_Board_Notice.pdf"},
		"chi_north_river_mental_health_minutes": {71, `"2013-12-18"`},
		"chi_school_actions":                    {33, "Rosario Castellanos ES"},
		"chi_schools_cal":                       {14, "2020-08-26T10:30:00"},
		"chi_ssa_19":                            {110, "19-1.16.19-Agenda.pdf"},
		"chi_ssa_21":                            {10, `"2018-11-29"`},
		"cook_hospitals":                        {51, "2019-01-25T09:00:00"},
		"il_elections_agenda":                   {12, `"2019-07-01"`},
		"il_metra_board":                        {61, "Metra February 2018 Board Meeting"},
	} {
		body, err := os.ReadFile(filepath.Join(testkit.Shared(t, "pages"), name+".html"))
		if err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proposal, got := proposed(t, response(string(body)))
			if proposal.Rows != want.rows || !strings.Contains(strings.Join(got, ""), want.holds) {
				t.Errorf("%d rows, the first being %s", proposal.Rows, got[0])
			}
		})
	}
}

func FuzzSpider(f *testing.F) {
	f.Add(`<ul id=l><li class="a 1"><a href=/1>One</a><b>$1</b><img src=a><li class=a><a href=/2>Two</a><b>$2</b><li class=a><a href=/3>Six</a></ul><a rel=next href=?2>Next</a>`)
	f.Add(`<table><tr><th>Day<th>Fee<tr><td>4 March 2026<td>1<tr><td>5 March 2026<td>2<tr><td>6 March 2026<td>3</table>`)
	f.Add(`{"a.b": [{"id": 1, "url": "/1"}, {"id": 2}], "next": "/2"}`)
	f.Fuzz(func(t *testing.T, body string) {
		// Whatever is proposed must be a valid definition that reads the page.
		if proposal, err := propose.Spider(response(body)); err == nil {
			extract(t, proposal.Definition, response(body))
		}
	})
}
