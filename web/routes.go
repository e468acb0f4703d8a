package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/web/api"
	"trawl.example/trawl/web/editor"
	"trawl.example/trawl/web/hcf"
	"trawl.example/trawl/web/site"
)

const (
	asViewer = model.RoleViewer
	asEditor = model.RoleEditor
	asAdmin  = model.RoleAdmin
)

func (s *Server) route() {
	s.routeOutside()
	s.routeSpiders()
	s.routeRuns()
	s.routeFrontiers()
	s.routeSettings()
	editor.Register(s.Site, s.service)
	api.Register(s.Site, s.service)
}

// routeOutside adds what needs no session.
func (s *Server) routeOutside() {
	s.Echo.GET("/static/:version/*", asset)
	s.Echo.GET("/healthz", s.health)
	s.Echo.GET("/metrics", s.metrics(s.service.Metrics()))
	s.Echo.Match([]string{http.MethodGet, http.MethodPost, http.MethodDelete}, "/hcf/*",
		echo.WrapHandler(hcf.New(hcf.Config{Store: s.service.Store, Caller: s.Accounts.ByToken, Logger: s.Logger})))
	s.Echo.GET("/signin", s.door(s.signInPage))
	s.Echo.POST("/signin", s.signIn, site.Open)
	s.Echo.GET("/setup", s.door(s.setupPage))
	s.Echo.POST("/setup", s.setUp, site.Open)
}

func (s *Server) routeSpiders() {
	s.Page("/", asViewer, s.overview)
	s.GET("/demo/*", asViewer, s.showDemo)
	s.Page("/meetings", asViewer, s.meetingsPage)
	s.GET("/meetings/download", asViewer, s.downloadMeetings)

	s.Page("/spiders", asViewer, s.spiderList)
	s.Page("/spiders/:name", asViewer, s.spiderPage)
	s.Page("/spiders/:name/overview", asViewer, s.spiderPage)
	s.Page("/spiders/:name/definition", asViewer, s.spiderDefinition)
	s.Page("/spiders/:name/history", asViewer, s.spiderHistory)
	s.GET("/spiders/:name/export", asViewer, s.exportSpider)
	s.GET("/spiders/:name/feeds/:feed/latest", asViewer, download(s.latestFile))
	s.Act("/spiders/:name/run", asEditor, s.startRun)
	s.Act("/spiders/:name/restore", asEditor, s.restoreSpider)
	s.Act("/spiders/:name/duplicate", asEditor, s.duplicateSpider)
	s.Page("/spiders/:name/delete", asEditor, s.deleteSpiderPage)
	s.Act("/spiders/:name/delete", asEditor, s.deleteSpider)
}

func (s *Server) routeRuns() {
	s.Page("/runs", asViewer, s.runList)
	s.Page("/runs/:id", asViewer, s.runPage)
	s.Page("/runs/:id/items/:number", asViewer, s.itemPage)
	s.Page("/runs/:id/schema", asViewer, s.schemaPage)
	s.Page("/runs/:id/batches", asViewer, s.batchList)
	s.GET("/runs/:id/report.json", asViewer, s.downloadReport)
	s.GET("/runs/:id/batches.zip", asViewer, download(s.zipFile))
	s.GET("/runs/:id/export", asViewer, download(s.exportFile))
	s.GET("/runs/:id/files/:path", asViewer, download(s.scrapedFile))
	s.Act("/runs/:id/pause", asEditor, order(s.service.Pause, ""))
	s.Act("/runs/:id/resume", asEditor, order(s.service.Resume, ""))
	s.Act("/runs/:id/cancel", asEditor, order(s.service.Cancel, ""))
	s.Act("/runs/:id/again", asEditor, order(s.service.RunAgain, ""))
	s.Act("/runs/:id/retry", asEditor, order(s.service.RetryFailed, ""))
	s.Act("/runs/:id/accept", asEditor, order(s.service.Accept, "Accepted. Later runs are compared with this one."))
	s.Act("/runs/:id/redeliver", asEditor, s.redeliverAll)
	s.Act("/runs/:id/delete", asEditor, s.deleteRun)

	s.Page("/batches/:id", asViewer, s.batchPage)
	s.GET("/batches/:id/download", asViewer, download(s.batchFile))
	s.Act("/batches/:id/redeliver", asEditor, s.redeliver)
}

func (s *Server) routeFrontiers() {
	s.Page("/frontiers", asViewer, s.frontierList)
	s.Form("/frontiers", asEditor, s.frontierList, s.addLinks)
	s.Page("/frontiers/:frontier", asViewer, s.frontierPage)
	s.Page("/frontiers/:frontier/slots/:slot", asViewer, s.slotPage)
	s.Act("/frontiers/:frontier/slots/:slot/retry", asEditor, s.retryLinks)
	s.Act("/frontiers/:frontier/slots/:slot/clear", asEditor, s.clearSlot)
}

func (s *Server) routeSettings() {
	s.POST("/signout", asViewer, s.signOut)
	s.Page("/settings", asViewer, s.accountPage)
	s.Act("/settings/password", asViewer, s.changePassword)
	s.Act("/settings/sessions/:id/end", asViewer, s.endSession)
	s.Page("/settings/workers", asViewer, s.workersPage)

	s.Page("/settings/users", asAdmin, s.usersPage)
	s.Form("/settings/users", asAdmin, s.usersPage, s.addUser)
	s.Act("/settings/users/:user/role", asAdmin, s.setRole)
	s.Act("/settings/users/:user/password", asAdmin, s.setPassword)
	s.Act("/settings/users/:user/remove", asAdmin, s.removeUser)

	s.Page("/settings/tokens", asAdmin, s.tokensPage)
	s.POST("/settings/tokens", asAdmin, s.createToken)
	s.Act("/settings/tokens/:id/revoke", asAdmin, s.revokeToken)

	s.Page("/settings/secrets", asEditor, s.secretsPage)
	s.Form("/settings/secrets", asAdmin, s.secretsPage, s.addSecret)
	s.Act("/settings/secrets/:secret", asAdmin, s.changeSecret)
	s.Act("/settings/secrets/:secret/delete", asAdmin, s.deleteSecret)

	s.Page("/settings/storage", asAdmin, s.storagePage)
	s.Form("/settings/storage", asAdmin, s.storagePage, s.setRetention)
	s.GET("/settings/backup", asAdmin, s.backup)
}
