// Package api serves /api/v1, its OpenAPI document and its reference page. Each operation is a
// thin call to what the matching page calls, and needs the same role.
package api

import (
	"context"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/web/site"
	"trawl.example/trawl/web/watch"
)

const (
	root     = "/api/v1"
	jsonType = "application/json"
	yamlType = "application/yaml"
)

const (
	viewer = model.RoleViewer
	editor = model.RoleEditor
	admin  = model.RoleAdmin
)

type api struct {
	site    *site.Site
	service *jobs.Service
	store   *store.Store
	huma    huma.API
	// operations are those of the document, in the order that the reference shows them.
	operations []*huma.Operation
	// watched holds runs as JSON, for all who follow their events.
	watched *watch.Hub[[]byte]
}

// Register adds the API's routes to the site.
func Register(s *site.Site, service *jobs.Service) {
	a := &api{site: s, service: service, store: service.Store, watched: watch.NewHub[[]byte](s.Streams)}
	a.huma = humaecho.NewV4WithGroup(s.Echo, s.Echo.Group(root), huma.Config{
		OpenAPI:      newDocument(s),
		Formats:      map[string]huma.Format{jsonType: jsonFormat, "json": jsonFormat},
		Transformers: []huma.Transformer{asProblem},
	})
	a.huma.OpenAPI().OnAddOperation = []huma.AddOpFunc{func(_ *huma.OpenAPI, op *huma.Operation) { a.operations = append(a.operations, op) }}
	s.Echo.HTTPErrorHandler = a.showErrors(s.Echo.HTTPErrorHandler)

	a.routeSpiders()
	a.routeRuns()
	a.routeResults()
	a.routeFiles()
	a.routeDrafts()
	a.routeFrontiers()
	a.routeAccess()
	a.routeUpkeep()
	a.routeDocuments()
	settleSchemas(a.huma.OpenAPI())
	s.Page(referencePath, viewer, a.referencePage)
}

// jsonFormat reads a body as people save it, and takes a blank or null one for an empty object.
var jsonFormat = huma.Format{
	Marshal: huma.DefaultJSONFormat.Marshal,
	Unmarshal: func(data []byte, into any) error {
		text, err := definition.Text(data)
		if err != nil {
			return err
		}
		if text = strings.TrimSpace(text); text == "" || text == "null" {
			text = "{}"
		}
		return huma.DefaultJSONFormat.Unmarshal([]byte(text), into)
	},
}

// exchange is the request that an operation answers, and who sent it.
type exchange struct {
	echo.Context
	caller access.Caller
	// sentAs is the Content-Type that the client named.
	sentAs string
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) exchange {
	x, _ := ctx.Value(exchangeKey{}).(exchange)
	return x
}

// admit lets in callers with at least the role, before anything of the request is read.
func (a *api) admit(role model.Role) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		c := humaecho.UnwrapV4(ctx)
		caller, err := a.site.Identify(c.Request())
		if err == nil {
			err = site.Permit(caller, role)
		}
		if err == nil {
			err = decodeParams(c)
		}
		if err != nil {
			c.Error(err)
			return
		}
		x := exchange{c, caller, ctx.Header("Content-Type")}
		// Clients seldom name the type truly: curl calls everything a form.
		c.Request().Header.Set("Content-Type", jsonType)
		next(huma.WithValue(ctx, exchangeKey{}, x))
	}
}

// decodeParams undoes the escapes that Echo leaves in an unusual path, and refuses bytes that
// PostgreSQL would not take as text.
func decodeParams(c echo.Context) error {
	address := c.Request().URL
	// A pair that does not parse would be passed over, and a filter with it.
	if _, err := url.ParseQuery(address.RawQuery); err != nil {
		return model.Refuse(model.ErrBadInput, "the URL's query cannot be read: %v", err)
	}
	query, err := url.QueryUnescape(address.RawQuery)
	if text := address.Path + query; err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return model.Refuse(model.ErrBadInput, "the URL is not percent-encoded UTF-8 text")
	}
	if address.RawPath == "" {
		return nil
	}
	values := c.ParamValues()
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = url.PathUnescape(values[i])
	}
	c.SetParamValues(values...)
	return err
}
