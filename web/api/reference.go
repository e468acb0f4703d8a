package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"trawl.example/trawl/templates/reference"
	"trawl.example/trawl/web/site"
)

// referencePage lays out the OpenAPI document for people.
func (a *api) referencePage(context.Context, site.Query) (site.View, error) {
	document := a.huma.OpenAPI()
	v := reference.API{Root: root, About: document.Info.Description}
	for _, tag := range document.Tags {
		group := reference.Group{Name: tag.Name, About: tag.Description}
		for _, op := range a.operations {
			if op.Tags[0] == tag.Name {
				group.Operations = append(group.Operations, operationView(op))
			}
		}
		v.Groups = append(v.Groups, group)
	}
	schemas := document.Components.Schemas.Map()
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		// The definition and its parts have a manual and a schema of their own.
		if schema := schemas[name]; schema.Properties != nil {
			v.Schemas = append(v.Schemas, reference.Schema{Name: name, Fields: propertyViews(schema)})
		}
	}
	return site.View{Component: v.Page()}, nil
}

func operationView(op *huma.Operation) reference.Operation {
	v := reference.Operation{
		ID: op.OperationID, Method: op.Method, Path: op.Path, Summary: op.Summary, Notes: op.Description, Role: fmt.Sprint(op.Extensions[roleKey]),
	}
	for _, param := range op.Parameters {
		v.Parameters = append(v.Parameters, reference.Field{
			Name: param.Name, Place: param.In, Type: typeView(param.Schema), About: describe(param.Schema),
		})
	}
	if op.RequestBody != nil {
		v.Takes = new(bodyView("", op.RequestBody.Content))
	}
	for _, status := range slices.Sorted(maps.Keys(op.Responses)) {
		v.Gives = append(v.Gives, bodyView(strings.Replace(status, "default", "Error", 1), op.Responses[status].Content))
	}
	return v
}

func bodyView(status string, bodies content) reference.Body {
	v := reference.Body{Status: status, MediaTypes: slices.Sorted(maps.Keys(bodies))}
	// A body has the same schema in each of its forms.
	for _, body := range bodies {
		v.Type = typeView(body.Schema)
	}
	return v
}

func propertyViews(schema *huma.Schema) (fields []reference.Field) {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool { return slices.Contains(schema.Required, name) })
	for i, name := range slices.Concat(schema.Required, optional) {
		property := schema.Properties[name]
		fields = append(fields, reference.Field{Name: name, Optional: i >= len(schema.Required), Type: typeView(property), About: describe(property)})
	}
	return fields
}

func typeView(schema *huma.Schema) reference.Type {
	switch {
	case schema.Ref != "":
		return reference.Type{Schema: strings.TrimPrefix(schema.Ref, schemaPrefix)}
	case schema.Items != nil:
		v := typeView(schema.Items)
		v.Words = "list of " + v.Words
		return v
	case schema.Type == huma.TypeString:
		return reference.Type{Words: cmp.Or(schema.Format, schema.Type)}
	}
	return reference.Type{Words: cmp.Or(schema.Type, "any")}
}

func describe(schema *huma.Schema) string {
	about := schema.Description
	if len(schema.Enum) > 0 {
		names := make([]string, len(schema.Enum))
		for i, value := range schema.Enum {
			names[i] = fmt.Sprint(value)
		}
		about += " One of " + strings.Join(names, ", ") + "."
	}
	if schema.Default != nil {
		about += fmt.Sprintf(" By default, %v.", schema.Default)
	}
	return strings.TrimSpace(about)
}
