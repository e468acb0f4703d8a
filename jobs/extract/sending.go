package extract

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"trawl.example/trawl/model"
)

const dataPrefix = "data."

// Shape makes the request for a URL, with a start entry's method, headers and body.
func Shape(s model.Sending, url string, vars model.Object) (model.Request, error) {
	request := model.Request{URL: url}
	err := shape(&request, s, vars)
	return request, err
}

func shapes(s model.Sending) bool {
	return s.Method != "" || s.Headers != nil || s.Form != nil || s.JSONBody != nil
}

func shape(request *model.Request, s model.Sending, vars model.Object) error {
	s, err := expandSending(s, vars)
	if err != nil {
		return err
	}
	return send(request, s)
}

// checkSending tries a follow rule's templates on made-up data, one key at a time.
func (c *compiler) checkSending(path string, s model.Sending, data []model.Field) {
	vars := slices.Clip(c.extractor.vars)
	for _, f := range data {
		vars = append(vars, model.Member{Name: dataPrefix + f.Name, Value: json.Number("1")})
	}
	try := func(key string, part model.Sending) { c.Check(path+key, shape(&model.Request{}, part, vars)) }
	try(".method", model.Sending{Method: s.Method})
	try(".headers", model.Sending{Headers: s.Headers})
	try(".form", model.Sending{Form: s.Form})
	try(".json_body", model.Sending{JSONBody: s.JSONBody})
	if s.Form != nil && s.JSONBody != nil {
		c.Check(path+".json_body", errTwoBodies)
	}
}

func expandSending(s model.Sending, vars model.Object) (model.Sending, error) {
	e := expander{vars: vars}
	s.Headers = maps.Clone(s.Headers)
	for name, value := range s.Headers {
		s.Headers[name] = model.Text(e.value(value))
	}
	if s.Form != nil {
		s.Form = e.object(s.Form)
	}
	s.JSONBody = e.value(s.JSONBody)
	return s, e.err
}

// expander fills the templates in every text of a value, and keeps the first error.
type expander struct {
	vars model.Object
	err  error
}

// wholeNumber is a template that stands for a JSON number, not for text.
var wholeNumber = regexp.MustCompile(`^%\([^()]+\)d$`)

func (e *expander) value(value any) any {
	switch value := value.(type) {
	case string:
		text, err := model.Expand(value, e.vars, nil)
		if e.err = cmp.Or(e.err, err); err == nil && wholeNumber.MatchString(value) && validJSON(text) {
			return json.Number(text)
		}
		return text
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = e.value(element)
		}
		return list
	case model.Object:
		return e.object(value)
	}
	return value
}

func (e *expander) object(source model.Object) model.Object {
	object := make(model.Object, len(source))
	for i, member := range source {
		object[i] = model.Member{Name: member.Name, Value: e.value(member.Value)}
	}
	return object
}

var (
	errTwoBodies = errors.New("a request has one body; use form or json_body, not both")
	methods      = []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "QUERY", "PROPFIND", "REPORT"}
)

// send gives a request its method, headers and body. A body makes it a POST, unless the method says otherwise.
func send(request *model.Request, s model.Sending) error {
	method := cmp.Or(strings.ToUpper(s.Method), request.Method)
	switch {
	case method != "" && !slices.Contains(methods, method):
		return fmt.Errorf("%q is not an HTTP method; %s", s.Method, model.Suggest(method, methods))
	case s.Form != nil && s.JSONBody != nil:
		return errTwoBodies
	case s.Form != nil && method == http.MethodGet:
		request.URL = withQuery(request.URL, entriesOf(s.Form).urlEncoded(nil))
	case s.Form != nil:
		setBody(request, urlEncodedType, entriesOf(s.Form).urlEncoded(nil))
	case s.JSONBody != nil:
		setBody(request, "application/json", string(model.AppendJSON(nil, s.JSONBody)))
	}
	if request.Method = cmp.Or(method, request.Method); request.Method == http.MethodGet {
		request.Method = ""
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %q has a character that no header may hold, such as a line break", name)
		}
		setHeader(request, name, value)
	}
	return nil
}

func withQuery(url, query string) string {
	switch {
	case query == "":
		return url
	case strings.Contains(url, "?"):
		return url + "&" + query
	}
	return url + "?" + query
}

func setBody(request *model.Request, contentType, body string) {
	request.Method, request.Body = http.MethodPost, body
	setHeader(request, "Content-Type", contentType)
}

// setHeader copies the headers, which links may share.
func setHeader(request *model.Request, name, value string) {
	headers := map[string]string{}
	maps.Copy(headers, request.Headers)
	headers[http.CanonicalHeaderKey(name)] = value
	request.Headers = headers
}
