package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/webtest"
)

// runLarge gives a run so many items. It adds rise to every price, and more keys to the spider.
func runLarge(b *testing.B, server *webtest.Server, items, rise int64, more string) {
	const perAnswer = 1000
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.ParseInt(r.URL.Query().Get("p"), 10, 64)
		rows := make([]string, perAnswer)
		for i := range rows {
			n := (page-1)*perAnswer + int64(i)
			rows[i] = fmt.Sprintf(`{"title":%q,"price":%d.5,"url":"https://shop.example/product/%d","tags":["home","outdoor"],"stock":%d}`, title(n), n%90+rise, n, n%40)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"rows":[%s]}`, strings.Join(rows, ","))
	}))
	defer api.Close()
	server.Save(fmt.Sprintf(`{name: large, start: ["%s/?p=[1-%d]"], crawl: {robots: false},
  pages: [{name: api, items: [{each: {json: rows}}]}], feeds: [{format: jsonl, batch: {items: 500}}], %s}`, api.URL, items/perAnswer, more))
	if run := server.Run("large"); run.Items != items {
		b.Fatalf("the large run has %d items: %s", run.Items, run.Message)
	}
}

// copyRuns repeats the row of one real run. Half of the copies belong to one spider.
func copyRuns(b *testing.B, server *webtest.Server) {
	shop := newShop(b, 3)
	for i := range benchSpiders {
		server.Save(shop.spider(fmt.Sprint("shop-", i), withDiff))
	}
	first := server.Run("shop-0")
	copyRow(b, server, "runs", fmt.Sprint("id = ", first.ID), benchRuns, "spider", fmt.Sprintf("'shop-' || ((n %% 2) * (n / 2 %% %d))", benchSpiders))
	_, err := server.Service.Store.Writer().Exec(`INSERT INTO feed_stats (run_id, feed, accepted, rejected, errors, first_error, settled)
		SELECT id, 'items', items, 0, 0, '', '{}' FROM runs WHERE id > ?`, first.ID)
	testkit.Must(b, err)
	loss, err := server.Service.SpiderLoss(b.Context(), "shop-0")
	if testkit.Must(b, err); loss.Runs < benchRuns/2 {
		b.Fatalf("the busiest spider has only %d runs", loss.Runs)
	}
}

func crawlWithoutEnd(b *testing.B, server *webtest.Server) int64 {
	server.Save(newShop(b, 1<<40).spider("endless", `feeds: [{format: jsonl, batch: {items: 10000}}]`))
	run, err := server.Service.StartRun(b.Context(), jobs.Launch{Spider: "endless"})
	testkit.Must(b, err)
	return run.ID
}

func changeEveryItem(b *testing.B, server *webtest.Server) {
	for rise := range int64(2) {
		runLarge(b, server, benchChanges, rise, "pipeline: {items: [{use: diff, key: [url]}]}")
	}
	run, err := server.Service.Store.RunWithoutBatches(b.Context(), 2)
	if testkit.Must(b, err); run.Report.Changes.Changed != benchChanges {
		b.Fatalf("the changes are %+v", run.Report.Changes)
	}
}

// counting starts an insert that selects from the numbers n, from 1 to its argument.
const counting = `WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?) `

func fillFrontiers(b *testing.B, server *webtest.Server) {
	links := make([]model.Link, benchItems)
	for i := range links {
		links[i].Fingerprint = fmt.Sprint("https://shop.example/product/", i)
	}
	_, err := server.Service.Store.AddLinks(b.Context(), "deep", "0", links)
	testkit.Must(b, err)
	for names, count := range map[string]int{`'wide', 'host-' || n`: benchSlots, `'frontier-' || n, '0'`: benchRows} {
		_, err := server.Service.Store.Writer().Exec(counting+`INSERT INTO frontier_slots (frontier, name) SELECT `+names+` FROM numbers`, count)
		testkit.Must(b, err)
	}
}

// copyAccounts repeats the one row of each table, with new values in its unique columns.
func copyAccounts(tb testing.TB, server *webtest.Server, copies int) {
	server.Token(model.RoleViewer)
	testkit.Must(tb, server.Service.Vault.Set(tb.Context(), model.Secret{Name: "KEY", Value: "swordfish", Hosts: []string{"shop.example"}}))
	for table, unique := range map[string][]string{"users": {"name"}, "sessions": {"hash"}, "tokens": {"name", "hash"}, "stored_secrets": {"name"}} {
		copyRow(tb, server, table, "TRUE", copies, strings.Join(unique, ", "), strings.Join(unique, " || n, ")+" || n")
	}
}

// copyRow makes copies of the row of a table that meets the condition. In each, the varied columns get the values.
func copyRow(tb testing.TB, server *webtest.Server, table, condition string, copies int, varied, values string) {
	db := server.Service.Store.Writer()
	var kept string
	testkit.Must(tb, db.QueryRow(`SELECT group_concat(name) FROM pragma_table_info(?) WHERE NOT instr(?, ' ' || name || ',')`, table, " id, "+varied+",").Scan(&kept))
	_, err := db.Exec(counting+fmt.Sprintf(`INSERT INTO %[1]s (%[2]s, %[3]s) SELECT %[4]s, %[3]s FROM numbers, %[1]s WHERE %[5]s`, table, varied, kept, values, condition), copies)
	testkit.Must(tb, err)
}
