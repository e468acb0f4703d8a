package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/web/site"
)

const problemType = "application/problem+json"

// problem is an error as RFC 9457 writes it.
type problem struct {
	Type   string `json:"type" doc:"Always about:blank, since the status says what kind of problem it is."`
	Title  string `json:"title" doc:"The name of the status."`
	Status int    `json:"status"`
	Detail string `json:"detail" doc:"The cause, in words that are fit to show."`
	Errors []flaw `json:"errors,omitempty" doc:"Every fault of a definition or a request."`
}

type flaw struct {
	Path    string `json:"path" doc:"The key or parameter at fault, as in pages[0].follow[1].css or query.limit."`
	Line    int    `json:"line,omitempty" doc:"The line of the definition as it was sent, from 1."`
	Message string `json:"message"`
}

func newProblem(status int, detail string) *problem {
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

func (p *problem) Error() string             { return p.Detail }
func (p *problem) GetStatus() int            { return p.Status }
func (p *problem) ContentType(string) string { return problemType }

// refuse makes an error with a status for which the model has no condition.
func refuse(status int, format string, args ...any) error {
	return echo.NewHTTPError(status, fmt.Sprintf(format, args...))
}

// explain translates an error, and logs one that is no fault of the caller's.
func (a *api) explain(c echo.Context, err error) *problem {
	p, r := newProblem(site.Explain(err)), c.Request()
	if p.Status >= http.StatusInternalServerError && r.Context().Err() == nil {
		a.site.Logger.Error("request failed", "method", r.Method, "path", r.URL.Path, "error", err)
	}
	faults, _ := errors.AsType[model.Problems](err)
	for _, fault := range faults {
		p.Errors = append(p.Errors, flaw{Path: fault.Path, Line: fault.Line, Message: fault.Message})
	}
	return p
}

// asProblem gives huma's own refusals of a request the shape of all others.
// It leaves out the values that they quote, which may be passwords.
func asProblem(_ huma.Context, _ string, body any) (any, error) {
	refusal, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	p := newProblem(refusal.Status, refusal.Detail)
	var faults model.Problems
	for _, fault := range refusal.Errors {
		faults.Add(fault.Location, "%s", fault.Message)
		p.Errors = append(p.Errors, flaw{Path: fault.Location, Message: fault.Message})
	}
	if len(faults) > 0 {
		p.Detail = faults.Error()
	}
	return p, nil
}

// showErrors answers with a problem under the API's path. It leaves the rest to the pages'
// handler, which also breaks a response that has begun.
func (a *api) showErrors(pages echo.HTTPErrorHandler) echo.HTTPErrorHandler {
	return func(err error, c echo.Context) {
		r, header := c.Request(), c.Response().Header()
		if !strings.HasPrefix(r.URL.Path+"/", "/api/") || c.Path() == referencePath || c.Response().Committed {
			pages(err, c)
			return
		}
		p := a.explain(c, err)
		switch {
		case errors.Is(err, echo.ErrNotFound):
			p.Detail = fmt.Sprintf("there is no route %s; %s lists them all", r.URL.Path, a.site.Prefix+referencePath)
		case errors.Is(err, echo.ErrMethodNotAllowed):
			p.Detail = fmt.Sprintf("this route takes %s, not %s", header.Get("Allow"), r.Method)
		case p.Status == http.StatusUnauthorized:
			header.Set("WWW-Authenticate", "Bearer")
		}
		site.DropFileHeaders(header)
		header.Set("Content-Type", problemType)
		c.Response().WriteHeader(p.Status)
		if err := jsonFormat.Marshal(c.Response(), p); err != nil {
			a.site.Logger.Debug("the problem was not sent", "error", err)
		}
	}
}

func (a *api) problemResponse() *huma.Response {
	return &huma.Response{Description: "A problem", Content: content{problemType: {Schema: schemaOf[problem](a)}}}
}
