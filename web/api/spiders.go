package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2/negotiation"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/templates"
)

// OfSpider is the part of a request that names a spider.
type OfSpider struct {
	Name string `path:"name" doc:"The spider's name."`
}

func (a *api) routeSpiders() {
	s := a.section("Spiders", "A spider is a saved definition. Every save adds a version to its history.")
	list(s, operation{route: "GET /spiders", role: viewer, summary: "List spiders by name"}, a.listSpiders)
	handle(s, operation{
		route: "GET /spiders/{name}", role: viewer, summary: "Get a spider's definition", gives: aDefinition(),
		notes: "It comes as JSON or, with Accept: application/yaml, as the text that was saved. Either can be put back.",
	}, a.getSpider)
	handle(s, operation{
		route: "PUT /spiders/{name}", role: editor, summary: "Create or replace a spider", takes: aDefinition(), gives: aDefinition(),
		notes: "The body is JSON or YAML, whatever its Content-Type, and may leave its name to the URL. " +
			"A bad definition gets 422 with every fault, and an If-Match that disagrees gets 412.",
	}, a.putSpider)
	responses := a.huma.OpenAPI().Paths["/spiders/{name}"].Put.Responses
	created := *responses["200"]
	created.Description, responses["201"] = "Created", &created

	perform(s, operation{
		route: "DELETE /spiders/{name}", role: editor, summary: "Delete a spider",
		notes: "Its runs, items, batches and history go with it. Runs that have not ended are cancelled.",
	}, a.deleteSpider)
	answer(s, operation{route: "GET /spiders/{name}/loss", role: editor, summary: "Count what deleting a spider would take with it"},
		func(ctx context.Context, in *OfSpider) (model.Loss, error) { return a.service.SpiderLoss(ctx, in.Name) })
	handle(s, operation{
		route: "POST /spiders/{name}/duplicate", role: editor, summary: "Save a copy of a spider", status: http.StatusCreated, gives: aDefinition(),
		notes: "The copy is named NAME-copy, and its schedules are switched off.",
	}, a.duplicateSpider)
	a.routeHistory(s)
}

type spiderSummary struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Version     int64     `json:"version"`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	LastRun     *lastRun  `json:"last_run,omitempty" doc:"The newest run that has ended and was no test."`
}

type lastRun struct {
	ID      int64        `json:"id"`
	Status  model.Status `json:"status"`
	Message string       `json:"message"`
	Items   int64        `json:"items"`
	Drift   string       `json:"drift,omitempty"`
}

func (a *api) listSpiders(ctx context.Context, in *struct {
	Text string `query:"q" doc:"Text to look for in the name or the description."`
	Paging[string]
},
) (page[spiderSummary], error) {
	spiders, err := a.store.FindSpiders(ctx, in.Text, in.Cursor, in.size()+1)
	if err != nil || len(spiders) == 0 {
		return page[spiderSummary]{}, err
	}
	names := make([]string, len(spiders))
	for i, spider := range spiders {
		names[i] = spider.Name
	}
	recent, err := a.store.RecentResults(ctx, 1, names...)
	found := cut(spiders, in.size(), func(last model.Spider) string { return last.Name })
	return mapped(found, func(s model.Spider) spiderSummary {
		summary := spiderSummary{Name: s.Name, Description: s.Description, Version: s.Version, CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt}
		for _, run := range recent[s.Name] {
			summary.LastRun = &lastRun{run.ID, run.Status, run.Message, run.Items, run.Drift}
		}
		return summary
	}), err
}

type shownSpider struct {
	Status      int
	ETag        string `header:"ETag" doc:"Send it as If-Match, so as not to replace a later save."`
	Location    string `header:"Location" doc:"The URL of a spider that was created."`
	ContentType string `header:"Content-Type" hidden:"true"`
	Vary        string `header:"Vary" hidden:"true"`
	Body        []byte
}

// show gives a spider's definition in the form that the request accepts.
func (a *api) show(ctx context.Context, status int, spider *model.Spider) (out *shownSpider, err error) {
	out = &shownSpider{Status: status, ETag: fmt.Sprintf("%q", tagOf(spider)), ContentType: jsonType, Vary: "Accept"}
	if status == http.StatusCreated {
		out.Location = a.location("spiders", spider.Name)
	}
	source := []byte(readable(ctx, spider.Source))
	offers := []string{jsonType, yamlType, "application/x-yaml", "text/yaml"}
	if strings.HasSuffix(negotiation.SelectQValue(exchangeOf(ctx).Request().Header.Get("Accept"), offers), "yaml") {
		out.ContentType, out.Body = yamlType, source
		return out, nil
	}
	out.Body, err = definition.JSON(source)
	out.Body = append(out.Body, '\n')
	return out, err
}

// readable gives a definition as the caller may see it.
func readable(ctx context.Context, source string) string {
	return definition.For(exchangeOf(ctx).caller.Role, source)
}

func (a *api) location(segments ...any) string {
	return a.site.Prefix + root + templates.Path(segments...)
}

func (a *api) getSpider(ctx context.Context, in *OfSpider) (*shownSpider, error) {
	spider, err := a.store.Spider(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	return a.show(ctx, http.StatusOK, spider)
}

func (a *api) deleteSpider(ctx context.Context, in *Conditional) error {
	if _, err := a.base(ctx, *in); err != nil {
		return err
	}
	return a.service.DeleteSpider(ctx, in.Name)
}

func (a *api) duplicateSpider(ctx context.Context, in *OfSpider) (*shownSpider, error) {
	spider, err := a.service.DuplicateSpider(ctx, in.Name, exchangeOf(ctx).caller.Name)
	if err != nil {
		return nil, err
	}
	return a.show(ctx, http.StatusCreated, spider)
}
