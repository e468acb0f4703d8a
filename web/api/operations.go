package api

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/web/results"
)

// bodyPatience is how long a client may take to send a request's body.
const bodyPatience = time.Minute

// operation is a route, and what the OpenAPI document says about it.
type operation struct {
	// route is a method and a path, as in GET /runs/{id}.
	route   string
	role    model.Role
	summary string
	notes   string
	// status is that of success, where it is neither 200 nor, without a body, 204.
	status int
	// takes and gives describe the bodies that a handler reads or writes by itself.
	takes, gives content
}

type content = map[string]*huma.MediaType

// section is a group of operations in the reference.
type section struct {
	*api
	name string
}

func (a *api) section(name, about string) section {
	document := a.huma.OpenAPI()
	document.Tags = append(document.Tags, &huma.Tag{Name: name, Description: about})
	return section{a, name}
}

// handle adds an operation whose output is one that huma knows how to write.
func handle[In, Out any](s section, op operation, handler func(context.Context, *In) (*Out, error)) {
	method, path, _ := strings.Cut(op.route, " ")
	described := huma.Operation{
		Method: method, Path: path, OperationID: huma.GenerateOperationID(method, path, new(Out)),
		Tags: []string{s.name}, Summary: op.summary, Description: op.notes, Extensions: map[string]any{roleKey: op.role},
		DefaultStatus: op.status, MaxBodyBytes: definition.MaxSize, BodyReadTimeout: bodyPatience,
		Responses:   map[string]*huma.Response{"default": s.problemResponse()},
		Middlewares: huma.Middlewares{s.admit(op.role)},
	}
	if op.gives != nil {
		described.Responses[strconv.Itoa(max(op.status, http.StatusOK))] = &huma.Response{Content: op.gives}
	}
	if op.takes != nil {
		described.RequestBody = &huma.RequestBody{Required: true}
		// Huma would parse a body whose schema it knew when it registers the operation.
		defer func() { described.RequestBody.Content = op.takes }()
	}
	huma.Register(s.huma, described, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, s.explain(exchangeOf(ctx), err)
		}
		return out, nil
	})
}

// answer adds an operation that gives one JSON value.
func answer[In, Body any](s section, op operation, handler func(context.Context, *In) (Body, error)) {
	handle(s, op, func(ctx context.Context, in *In) (*struct{ Body Body }, error) {
		body, err := handler(ctx, in)
		return &struct{ Body Body }{body}, err
	})
}

// perform adds an operation that gives nothing.
func perform[In any](s section, op operation, handler func(context.Context, *In) error) {
	handle(s, op, func(ctx context.Context, in *In) (*struct{}, error) { return nil, handler(ctx, in) })
}

// stream adds an operation that writes its own response. An error after the first byte breaks the connection.
func stream[In any](s section, op operation, handler func(context.Context, *In, http.ResponseWriter) error) {
	handle(s, op, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(huma.Context) {
			c := exchangeOf(ctx)
			if err := handler(ctx, in, c.Response()); err != nil {
				c.Error(err)
			}
		}}, nil
	})
}

// download adds an operation that gives a file to save.
func download[In any](s section, op operation, find func(context.Context, *In) (exporter.Download, error)) {
	op.gives = content{"*/*": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
	stream(s, op, func(ctx context.Context, in *In, w http.ResponseWriter) error {
		file, err := find(ctx, in)
		if err != nil {
			return err
		}
		return results.Send(w, file)
	})
}

// schemaOf gives the schema of a type, or a reference to it.
func schemaOf[T any](a *api) *huma.Schema {
	return a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// readBody reads the body of an operation that describes it with takes.
func readBody(ctx context.Context) ([]byte, error) {
	c := exchangeOf(ctx)
	control := http.NewResponseController(c.Response())
	if err := control.SetReadDeadline(time.Now().Add(bodyPatience)); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(c.Request().Body, definition.MaxSize+1))
	switch {
	case err != nil:
		return nil, refuse(http.StatusBadRequest, "the request's body cannot be read: %v", err)
	case len(body) > definition.MaxSize:
		return nil, &http.MaxBytesError{Limit: definition.MaxSize}
	}
	return body, control.SetReadDeadline(time.Time{})
}

// text describes a body that is text of the given type.
func text(mediaType string) content {
	return content{mediaType: {Schema: &huma.Schema{Type: huma.TypeString}}}
}

// anObject describes a body of JSON objects with any keys.
func anObject(mediaType string) content {
	return content{mediaType: {Schema: &huma.Schema{Type: huma.TypeObject}}}
}
