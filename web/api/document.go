package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

const (
	referencePath = "/api/docs"
	schemaPrefix  = "#/components/schemas/"
	// roleKey names, in the document, the least role that an operation needs.
	roleKey = "x-role"
)

func newDocument(s *site.Site) *huma.OpenAPI {
	schemas := huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[model.Object](), reflect.TypeFor[map[string]any]())
	schemas.RegisterTypeAlias(reflect.TypeFor[huma.ErrorModel](), reflect.TypeFor[problem]())
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{Title: "Trawl API", Version: "1", Description: "Everything that the dashboard can do. " +
			"Lists are JSON arrays, paged by a Link header. Errors are RFC 9457 problems."},
		Servers:  []*huma.Server{{URL: s.Prefix + root}},
		Security: []map[string][]string{{"token": {}}},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
			"token": {Type: "http", Scheme: "bearer", Description: "From trawl token create NAME, or the dashboard's settings."},
		}},
	}
}

// choices holds the values of the model's types that are sets of names.
var choices = map[string]map[string][]any{
	"Run": {
		"status": enum(results.Statuses),
		"kind":   {model.KindCrawl, model.KindTest, model.KindRetry, model.KindFollowUp},
		"origin": {model.FromCommandLine, model.FromUser, model.FromSchedule, model.FromRun},
	},
	"Batch": {"state": {model.BatchOpen, model.BatchHeld, model.BatchDelivering, model.BatchDelivered, model.BatchFailed}},
}

func enum[Name ~string](names []Name) (values []any) {
	for _, name := range names {
		values = append(values, name)
	}
	return values
}

// settleSchemas adds what huma cannot tell from the types.
func settleSchemas(document *huma.OpenAPI) {
	schemas := document.Components.Schemas.Map()
	for name, schema := range schemas {
		for key, property := range schema.Properties {
			// An empty list is left out or written as [], never as null.
			property.Nullable = property.Nullable && property.Type != huma.TypeArray
			if values := choices[name][key]; values != nil {
				property.Enum = values
			}
		}
	}
	var own map[string]any
	// The schema is JSON that the definition package has just written.
	_ = json.Unmarshal(bytes.ReplaceAll(definition.Schema(), []byte("#/$defs/"), []byte(schemaPrefix+"Definition")), &own)
	parts, _ := own["$defs"].(map[string]any)
	for name, part := range parts {
		keywords, _ := part.(map[string]any)
		schemas["Definition"+name] = &huma.Schema{Extensions: keywords}
	}
	// A definition that is put may leave its name to the URL.
	for _, keyword := range []string{"$defs", "$schema", "required"} {
		delete(own, keyword)
	}
	schemas["Definition"] = &huma.Schema{Extensions: own}
}

// aDefinition describes a body that is a spider's definition.
func aDefinition() content {
	schema := &huma.Schema{Ref: schemaPrefix + "Definition"}
	return content{jsonType: {Schema: schema}, yamlType: {Schema: schema}}
}

func (a *api) routeDocuments() {
	s := a.section("Documents", "What tools need in order to use this API, and to check definitions as they are typed.")
	stream(s, operation{route: "GET /openapi.json", role: viewer, summary: "Get this API as an OpenAPI 3.1 document", gives: anObject(jsonType)},
		func(ctx context.Context, _ *struct{}, _ http.ResponseWriter) error {
			return exchangeOf(ctx).JSON(http.StatusOK, a.huma.OpenAPI())
		})
	stream(s, operation{route: "GET /definition.schema.json", role: viewer, summary: "Get the JSON Schema of a definition", gives: anObject(jsonType)},
		func(ctx context.Context, _ *struct{}, _ http.ResponseWriter) error {
			return exchangeOf(ctx).JSONBlob(http.StatusOK, definition.Schema())
		})
}
