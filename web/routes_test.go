package web_test

import (
	"encoding/base64"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/web/webtest"
)

// rule says who may use a route: anyone, or at least a role. A page takes a session, and a program's route a token.
type rule struct {
	role  model.Role
	token bool
}

var (
	anyone      = rule{}
	viewerPage  = rule{role: model.RoleViewer}
	editorPage  = rule{role: model.RoleEditor}
	adminPage   = rule{role: model.RoleAdmin}
	viewerToken = rule{model.RoleViewer, true}
	editorToken = rule{model.RoleEditor, true}
	adminToken  = rule{model.RoleAdmin, true}
)

// rules must name every route.
var rules = map[string]rule{
	"GET /static/:version/*": anyone,
	"GET /healthz":           anyone,
	"GET /signin":            anyone,
	"POST /signin":           anyone,
	"GET /setup":             anyone,
	"POST /setup":            anyone,
	"GET /metrics":           viewerToken,
	"GET /hcf/*":             viewerToken,
	"POST /hcf/*":            editorToken,
	"DELETE /hcf/*":          editorToken,

	"GET /":                  viewerPage,
	"GET /demo/*":            viewerPage,
	"GET /meetings":          viewerPage,
	"GET /meetings/download": viewerPage,

	"GET /spiders":                          viewerPage,
	"GET /spiders/:name":                    viewerPage,
	"GET /spiders/:name/overview":           viewerPage,
	"GET /spiders/:name/definition":         viewerPage,
	"GET /spiders/:name/history":            viewerPage,
	"GET /spiders/:name/export":             viewerPage,
	"GET /spiders/:name/feeds/:feed/latest": viewerPage,
	"POST /spiders/:name/run":               editorPage,
	"POST /spiders/:name/restore":           editorPage,
	"POST /spiders/:name/duplicate":         editorPage,
	"GET /spiders/:name/delete":             editorPage,
	"POST /spiders/:name/delete":            editorPage,

	"GET /spiders/new":            editorPage,
	"POST /spiders/new":           editorPage,
	"GET /spiders/import":         editorPage,
	"POST /spiders/import":        editorPage,
	"GET /spiders/:name/edit":     editorPage,
	"GET /editor/pages/:id":       editorPage,
	"GET /editor/pages/:id/asset": editorPage,
	"POST /editor/:action":        editorPage,

	"GET /runs":                   viewerPage,
	"GET /runs/:id":               viewerPage,
	"GET /runs/:id/items/:number": viewerPage,
	"GET /runs/:id/schema":        viewerPage,
	"GET /runs/:id/batches":       viewerPage,
	"GET /runs/:id/report.json":   viewerPage,
	"GET /runs/:id/batches.zip":   viewerPage,
	"GET /runs/:id/export":        viewerPage,
	"GET /runs/:id/files/:path":   viewerPage,
	"POST /runs/:id/pause":        editorPage,
	"POST /runs/:id/resume":       editorPage,
	"POST /runs/:id/cancel":       editorPage,
	"POST /runs/:id/again":        editorPage,
	"POST /runs/:id/retry":        editorPage,
	"POST /runs/:id/accept":       editorPage,
	"POST /runs/:id/redeliver":    editorPage,
	"POST /runs/:id/delete":       editorPage,
	"GET /batches/:id":            viewerPage,
	"GET /batches/:id/download":   viewerPage,
	"POST /batches/:id/redeliver": editorPage,

	"GET /frontiers":                              viewerPage,
	"POST /frontiers":                             editorPage,
	"GET /frontiers/:frontier":                    viewerPage,
	"GET /frontiers/:frontier/slots/:slot":        viewerPage,
	"POST /frontiers/:frontier/slots/:slot/retry": editorPage,
	"POST /frontiers/:frontier/slots/:slot/clear": editorPage,

	"POST /signout":                         viewerPage,
	"GET /settings":                         viewerPage,
	"POST /settings/password":               viewerPage,
	"POST /settings/sessions/:id/end":       viewerPage,
	"GET /settings/workers":                 viewerPage,
	"GET /settings/users":                   adminPage,
	"POST /settings/users":                  adminPage,
	"POST /settings/users/:user/role":       adminPage,
	"POST /settings/users/:user/password":   adminPage,
	"POST /settings/users/:user/remove":     adminPage,
	"GET /settings/tokens":                  adminPage,
	"POST /settings/tokens":                 adminPage,
	"POST /settings/tokens/:id/revoke":      adminPage,
	"GET /settings/secrets":                 editorPage,
	"POST /settings/secrets":                adminPage,
	"POST /settings/secrets/:secret":        adminPage,
	"POST /settings/secrets/:secret/delete": adminPage,
	"GET /settings/storage":                 adminPage,
	"POST /settings/storage":                adminPage,
	"GET /settings/backup":                  adminPage,

	"GET /api/docs":                                        viewerPage,
	"GET /api/v1/backup":                                   adminToken,
	"GET /api/v1/batches/:id":                              viewerToken,
	"GET /api/v1/batches/:id/download":                     viewerToken,
	"GET /api/v1/batches/:id/preview":                      viewerToken,
	"POST /api/v1/batches/:id/redeliver":                   editorToken,
	"GET /api/v1/definition.schema.json":                   viewerToken,
	"POST /api/v1/drafts/check":                            editorToken,
	"POST /api/v1/drafts/feeds/:index/test":                editorToken,
	"POST /api/v1/drafts/import/urls":                      editorToken,
	"POST /api/v1/drafts/import/webscraper":                editorToken,
	"POST /api/v1/drafts/notify/:index/test":               editorToken,
	"POST /api/v1/drafts/preview":                          editorToken,
	"POST /api/v1/drafts/propose":                          editorToken,
	"POST /api/v1/drafts/runs":                             editorToken,
	"GET /api/v1/frontiers":                                viewerToken,
	"GET /api/v1/frontiers/:frontier/slots":                viewerToken,
	"DELETE /api/v1/frontiers/:frontier/slots/:slot":       editorToken,
	"GET /api/v1/frontiers/:frontier/slots/:slot":          viewerToken,
	"GET /api/v1/frontiers/:frontier/slots/:slot/links":    viewerToken,
	"POST /api/v1/frontiers/:frontier/slots/:slot/links":   editorToken,
	"POST /api/v1/frontiers/:frontier/slots/:slot/retry":   editorToken,
	"GET /api/v1/me":                                       viewerToken,
	"GET /api/v1/meetings":                                 viewerToken,
	"GET /api/v1/openapi.json":                             viewerToken,
	"GET /api/v1/retention":                                adminToken,
	"PUT /api/v1/retention":                                adminToken,
	"GET /api/v1/runs":                                     viewerToken,
	"DELETE /api/v1/runs/:id":                              editorToken,
	"GET /api/v1/runs/:id":                                 viewerToken,
	"POST /api/v1/runs/:id/accept":                         editorToken,
	"POST /api/v1/runs/:id/again":                          editorToken,
	"GET /api/v1/runs/:id/batches":                         viewerToken,
	"GET /api/v1/runs/:id/batches.zip":                     viewerToken,
	"POST /api/v1/runs/:id/cancel":                         editorToken,
	"GET /api/v1/runs/:id/changes":                         viewerToken,
	"GET /api/v1/runs/:id/definition":                      viewerToken,
	"GET /api/v1/runs/:id/events":                          viewerToken,
	"GET /api/v1/runs/:id/export":                          viewerToken,
	"GET /api/v1/runs/:id/feeds":                           viewerToken,
	"GET /api/v1/runs/:id/files/:path":                     viewerToken,
	"GET /api/v1/runs/:id/items":                           viewerToken,
	"GET /api/v1/runs/:id/items/:index":                    viewerToken,
	"GET /api/v1/runs/:id/items/search":                    viewerToken,
	"GET /api/v1/runs/:id/log":                             viewerToken,
	"POST /api/v1/runs/:id/pause":                          editorToken,
	"GET /api/v1/runs/:id/progress":                        viewerToken,
	"POST /api/v1/runs/:id/redeliver":                      editorToken,
	"GET /api/v1/runs/:id/report":                          viewerToken,
	"GET /api/v1/runs/:id/requests":                        viewerToken,
	"POST /api/v1/runs/:id/resume":                         editorToken,
	"POST /api/v1/runs/:id/retry":                          editorToken,
	"GET /api/v1/runs/:id/schema":                          viewerToken,
	"GET /api/v1/secrets":                                  editorToken,
	"DELETE /api/v1/secrets/:secret":                       adminToken,
	"PUT /api/v1/secrets/:secret":                          adminToken,
	"GET /api/v1/signing-key":                              adminToken,
	"GET /api/v1/spiders":                                  viewerToken,
	"DELETE /api/v1/spiders/:name":                         editorToken,
	"GET /api/v1/spiders/:name":                            viewerToken,
	"PUT /api/v1/spiders/:name":                            editorToken,
	"POST /api/v1/spiders/:name/duplicate":                 editorToken,
	"GET /api/v1/spiders/:name/feeds":                      viewerToken,
	"GET /api/v1/spiders/:name/feeds/:feed/latest":         viewerToken,
	"GET /api/v1/spiders/:name/loss":                       editorToken,
	"POST /api/v1/spiders/:name/runs":                      editorToken,
	"GET /api/v1/spiders/:name/trend":                      viewerToken,
	"GET /api/v1/spiders/:name/versions":                   viewerToken,
	"GET /api/v1/spiders/:name/versions/:version":          viewerToken,
	"POST /api/v1/spiders/:name/versions/:version/restore": editorToken,
	"GET /api/v1/tokens":                                   adminToken,
	"POST /api/v1/tokens":                                  adminToken,
	"DELETE /api/v1/tokens/:id":                            adminToken,
	"GET /api/v1/upcoming":                                 viewerToken,
	"GET /api/v1/usage":                                    adminToken,
	"GET /api/v1/users":                                    adminToken,
	"POST /api/v1/users":                                   adminToken,
	"DELETE /api/v1/users/:user":                           adminToken,
	"PUT /api/v1/users/:user/password":                     adminToken,
	"PUT /api/v1/users/:user/role":                         adminToken,
	"GET /api/v1/workers":                                  viewerToken,
}

func TestEveryRouteHasARule(t *testing.T) {
	t.Parallel()
	unseen := maps.Clone(rules)
	for _, route := range webtest.Start(t).Web.Echo.Routes() {
		name := route.Method + " " + route.Path
		if _, known := rules[name]; !known && route.Method != echo.RouteNotFound {
			t.Errorf("the route %s is missing from the table of rules", name)
		}
		delete(unseen, name)
	}
	for name := range unseen {
		t.Errorf("the table has a rule for %s, which is no route", name)
	}
}

var placeholder = regexp.MustCompile(`:\w+|\*`)

// try sends a request for a route, about things that do not exist.
func try(client *webtest.Client, route string, rule rule) webtest.Reply {
	method, path, _ := strings.Cut(route, " ")
	if path == "/hcf/*" {
		return tryFrontier(*client, method)
	}
	path = placeholder.ReplaceAllString(path, "987654")
	if method == http.MethodPost && !rule.token {
		return client.Post(path)
	}
	return client.Send(method, path, "", "")
}

// tryFrontier sends the client's token as that protocol does.
func tryFrontier(client webtest.Client, method string) webtest.Reply {
	key := strings.TrimPrefix(client.Header.Get("Authorization"), "Bearer ")
	client.Header = http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(key+":"))}}
	if method == http.MethodGet {
		return client.Get("/hcf/1/list")
	}
	return client.Send(method, "/hcf/1/links/s/0", "", "")
}

// outcome is stranger, forbidden or allowed, or else says what went wrong.
func outcome(reply webtest.Reply, route string, rule rule) string {
	signIn := strings.HasPrefix(reply.Header.Get("Location"), "/signin")
	switch {
	case rule.token && reply.Status == http.StatusUnauthorized, !rule.token && signIn && route != "POST /signout":
		return "stranger"
	case reply.Status == http.StatusForbidden:
		return "forbidden"
	case reply.Status == http.StatusUnauthorized || reply.Status >= http.StatusInternalServerError:
		return http.StatusText(reply.Status)
	}
	return "allowed"
}

func TestStrangersReachOnlyTheOpenRoutes(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	server.User(model.RoleAdmin)
	bare, wrong := server.Stranger(), server.Stranger()
	wrong.Get("/signin")
	wrong.Header.Set("Authorization", "Bearer wrong")
	for route, rule := range rules {
		for _, client := range []*webtest.Client{bare, wrong} {
			got := outcome(try(client, route, rule), route, rule)
			if (got == "stranger") == (rule == anyone) && route != "POST /signout" {
				t.Errorf("%s: a stranger's outcome is %s", route, got)
			}
		}
	}
}

func TestEachRoleReachesItsRoutes(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	routes := slices.Sorted(maps.Keys(rules))
	// Signing out ends the session, so it comes last.
	routes = append(slices.DeleteFunc(routes, func(route string) bool { return route == "POST /signout" || rules[route] == anyone }), "POST /signout")
	for _, role := range model.Roles {
		clients := map[bool]*webtest.Client{false: server.Client(role), true: server.Stranger()}
		clients[true].Header.Set("Authorization", "Bearer "+server.Token(role))
		for _, route := range routes {
			rule, want := rules[route], "forbidden"
			if role.Allows(rule.role) {
				want = "allowed"
			}
			if got := outcome(try(clients[rule.token], route, rule), route, rule); got != want {
				t.Errorf("%s as %s: %s, want %s", route, role, got, want)
			}
		}
	}
}

func TestEveryFormNeedsTheCSRFToken(t *testing.T) {
	t.Parallel()
	admin := webtest.Start(t).Client(model.RoleAdmin)
	for route, rule := range rules {
		if admin.CSRF = ""; !rule.token && strings.HasPrefix(route, "POST ") {
			if reply := try(admin, route, rule); reply.Status != http.StatusForbidden {
				t.Errorf("%s without the token: status %d", route, reply.Status)
			}
		}
	}
}
