// Package reference shows the API's operations and schemas.
package reference

import (
	"net/http"

	"trawl.example/trawl/templates"
)

// API is the whole reference. Root is the path that every operation's begins with.
type API struct {
	Root, About string
	Groups      []Group
	Schemas     []Schema
}

// Group is the operations on one subject.
type Group struct {
	Name, About string
	Operations  []Operation
}

// Operation is one route. Role is the least that it needs.
type Operation struct {
	ID, Method, Path     string
	Summary, Notes, Role string
	Parameters           []Field
	Takes                *Body
	Gives                []Body
}

// Body is that of a request or, with a status, of a response. It has no media types when it is empty.
type Body struct {
	Status     string
	MediaTypes []string
	Type       Type
}

// Schema is a named kind of JSON object.
type Schema struct {
	Name   string
	Fields []Field
}

// Field is a key of an object or, with a place such as query, a parameter.
type Field struct {
	Name, Place, About string
	Optional           bool
	Type               Type
}

// Type is words such as "list of ", then the name of a schema if it has one.
type Type struct {
	Words, Schema string
}

var methodTones = map[string]templates.Tone{
	http.MethodPost: templates.Good, http.MethodPut: templates.Warn, http.MethodDelete: templates.Bad,
}
