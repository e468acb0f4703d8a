package web_test

import (
	"net/http"
	"testing"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/webtest"
)

const manyFeeds = `params: {category: all}
schedules: [{cron: "0 6 * * *", timezone: Europe/Berlin}, {every: 12h, enabled: false}]
feeds:
  - {name: products, format: jsonl, batch: {items: 10}}
  - {name: cheap, uri: "out/%(run)s-%(batch_id)03d.csv.gz", filter: {where: "item.price < 20"}, batch: {size: 1MB}, deliver: valid}`

// furnish gives a server a little of everything: good, changed and partial runs, a token and a secret.
func furnish(t *testing.T, server *webtest.Server) {
	shop := newShop(t, 6)
	server.Save(shop.spider("shop"))
	server.Save(shop.spider("shop", withDiff, manyFeeds))
	server.Save(shop.spider("outlet", withDiff, manyFeeds))
	server.Save(shop.spider("the-meetings-of-a-council-with-a-long-name", "pipeline: {items: [{use: meeting}]}"))
	server.Run("shop")
	shop.sale.Store(true)
	shop.pages.Store(5)
	server.Run("shop")
	shop.broken.Store(4)
	server.Run("outlet")
	server.Token(model.RoleViewer)
	server.Client(model.RoleEditor).Post("/frontiers", "frontier", "products", "slot", "0", "urls", shop.URL+"/page/1\n"+shop.URL+"/page/2")
	testkit.Must(t, server.Service.Vault.Set(t.Context(), model.Secret{Name: "SHOP_KEY", Value: "swordfish", Hosts: []string{"shop.example", "api.warehouse.example"}}))
}

// everyPage names the pages of a furnished server.
var everyPage = map[string]string{
	"overview": "/", "spiders": "/spiders", "runs": "/runs", "meetings": "/meetings",
	"spider": "/spiders/shop", "spider-definition": "/spiders/shop/definition",
	"spider-history": "/spiders/shop/history", "spider-delete": "/spiders/shop/delete",
	"run-validation": "/runs/2?tab=validation", "run-changes": "/runs/2?tab=changes",
	"run-requests": "/runs/3?tab=requests", "run-log": "/runs/3?tab=log",
	"item": "/runs/2/items/2", "schema": "/runs/2/schema", "batches": "/runs/2/batches", "batch": "/batches/1",
	"frontiers": "/frontiers", "frontier": "/frontiers/products", "slot": "/frontiers/products/slots/0",
	"account": "/settings", "users": "/settings/users", "tokens": "/settings/tokens",
	"secrets": "/settings/secrets", "storage": "/settings/storage", "workers": "/settings/workers",
}

func TestEveryPageIsAccessibleAndFitsAPhone(t *testing.T) {
	server := webtest.Start(t)
	b := server.Browser(model.RoleAdmin)
	b.Go("/runs")
	b.Check("runs-empty")
	furnish(t, server)
	for name, path := range everyPage {
		b.Go(path)
		b.Check(name)
	}
	b.Click("Account")
	b.Press("Sign out")
	b.Check("signin")
}

func TestEveryPageLoadsFromPostgreSQL(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	server := webtest.Start(t, func(settings *jobs.Settings) { settings.Database = database })
	furnish(t, server)
	admin := server.Client(model.RoleAdmin)
	for _, path := range everyPage {
		wantStatus(t, admin.Get(path), http.StatusOK)
	}
	wantText(t, admin.Get("/"), `section:contains("Needs attention") li`, "outlet")
	wantText(t, admin.Get("/spiders?q=OUT"), "tbody", "Partial")
	wantText(t, admin.Get("/meetings"), "fieldset", "council")
	wantStatus(t, admin.Get("/runs?spider=%00%ff"), http.StatusOK)
	wantStatus(t, admin.Get("/spiders/%00%ff"), http.StatusNotFound)
}
