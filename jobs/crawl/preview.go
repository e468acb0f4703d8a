package crawl

import (
	"context"
	"slices"
	"strings"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

// compileDraft compiles a definition to try out its pages. The faults of parts
// that play no role in that are passed over, so that a draft can be previewed.
func compileDraft(source []byte, needed ...string) (*program, error) {
	p, problems := compileSource(source, nil, nil)
	if p == nil {
		return nil, problems
	}
	return p, slices.DeleteFunc(problems, func(problem model.Problem) bool {
		return !slices.ContainsFunc(needed, func(key string) bool { return strings.HasPrefix(problem.Path, key) })
	}).Err()
}

// Extract reads one page as a run would, up to the pipelines, and downloads no file.
func Extract(ctx context.Context, source []byte, request *model.Request, response *model.Response) (model.Extraction, error) {
	p, err := compileDraft(source, "pages", "script", "params", "timezone", "locale")
	if err != nil {
		return model.Extraction{}, err
	}
	if _, err := p.options(request); err != nil {
		return model.Extraction{}, err
	}
	return p.extractor.Page(ctx, request, response, nil)
}

// draftRun stands for a run of a definition that need not be saved.
func draftRun(p *program, source []byte) *model.Run {
	return &model.Run{Spider: p.def.Name, Definition: string(source), Params: p.def.Params, Origin: model.FromUser}
}

// Fetch gets one page with a definition's settings, for a preview. The URL may be a
// start URL as typed, with templates and ranges; an empty one means the first start entry.
func (e *Engine) Fetch(ctx context.Context, source []byte, pageType, url string) (*model.Response, error) {
	p, err := compileDraft(source, "crawl", "params")
	if err != nil {
		return nil, err
	}
	request, err := p.previewRequest(url)
	if err != nil {
		return nil, model.Refuse(model.ErrBadInput, "%v", err)
	}
	run := draftRun(p, source)
	r, err := e.reachOf(ctx, run, p)
	if err != nil {
		return nil, err
	}
	if len(p.settings.Domains) == 0 {
		p.settings.Domains = []string{weburl.Host(request.URL)}
	}
	client, err := e.newClient(run, p.spider, r, nil)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	for _, stage := range p.pipeline.Logins() {
		if err := signIn(ctx, client, stage); err != nil {
			return nil, err
		}
	}
	request.Page = pageType
	// A draft may lack the page type yet, and is then fetched plainly.
	options, _ := p.options(&request)
	response, err := client.Do(ctx, &request, options)
	if err == nil && len(r.secrets) > 0 {
		scrub(response, r.secrets)
	}
	return response, err
}

// scrub takes the secrets out of a page that an editor is about to see whole.
func scrub(response *model.Response, secrets model.Secrets) {
	response.Body = []byte(secrets.Scrub(string(response.Body)))
	for _, values := range response.Header {
		for i := range values {
			values[i] = secrets.Scrub(values[i])
		}
	}
}

func (p *program) previewRequest(url string) (model.Request, error) {
	entry := model.Start{URL: url}
	if i := slices.IndexFunc(p.def.Start, func(s model.Start) bool { return url == "" || s.URL == url }); i >= 0 {
		entry = p.def.Start[i]
	}
	s, err := compileStart(entry, p.vars)
	if err != nil {
		return model.Request{}, err
	}
	p.starts = append(p.starts, s)
	return s.request(0)
}

// Feeds gives what it takes to download, export or deliver again the batches of a run.
func (e *Engine) Feeds(ctx context.Context, run *model.Run) (*exporter.Plan, exporter.Config, error) {
	p, problems := compileSource([]byte(run.Definition), run, nil)
	if len(problems) > 0 {
		return nil, exporter.Config{}, problems
	}
	// A secret that has since been deleted must not bar downloads. Only a delivery would miss it.
	r, _ := e.reachOf(ctx, run, p)
	return p.feeds, e.feedConfig(run, r), nil
}

func (e *Engine) feedConfig(run *model.Run, r reach) exporter.Config {
	return exporter.Config{Store: e.config.Store, Run: run, Own: e.config.Own, Targets: r.targets}
}

// Probe tests the connection to the storage of a definition's feed.
func (e *Engine) Probe(ctx context.Context, source []byte, feed int) error {
	p, err := compileDraft(source, "feeds", "params")
	if err != nil {
		return err
	}
	run := draftRun(p, source)
	r, err := e.reachOf(ctx, run, p)
	if err != nil {
		return err
	}
	if feed < 0 || feed >= len(p.def.Feeds) {
		return model.Refuse(model.ErrBadInput, "the spider has no feed number %d", feed+1)
	}
	if p.def.Feeds[feed].URI == "" {
		return nil
	}
	if err := r.targets.Probe(ctx, p.feeds.FirstURI(feed)); err != nil {
		return model.Refuse(model.ErrBadInput, "%v", err)
	}
	return nil
}
