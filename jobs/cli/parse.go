package cli

import (
	"bufio"
	"context"
	"net/http"
	"path/filepath"
	"strings"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
)

var savedTypes = map[string]string{
	".html": "text/html", ".htm": "text/html", ".json": "application/json",
	".xml": "application/xml", ".rss": "application/xml", ".atom": "application/xml",
}

type parseCommand struct {
	File  string `arg:"" help:"The spider's definition, in YAML or JSON."`
	Saved string `arg:"" name:"page" help:"A saved page: HTML, JSON or XML. - is standard input."`
	Page  string `placeholder:"TYPE" help:"The page type that reads it. Defaults to the first."`
	URL   string `placeholder:"URL" help:"The page's address, for its links. Defaults to the first start URL."`
}

func (cmd parseCommand) Run(ctx context.Context, c *call) error {
	source, err := c.readDefinition(cmd.File)
	if err != nil {
		return err
	}
	response, err := cmd.response(c, source)
	if err != nil {
		return err
	}
	found, err := crawl.Extract(ctx, source, &model.Request{URL: response.URL, Page: cmd.Page}, response)
	if err != nil {
		return err
	}
	c.warnAbout(found)
	out := bufio.NewWriter(c.Stdout)
	for _, item := range found.Items {
		// A failed write is remembered, and reported by Flush.
		_, _ = out.Write(append(item.Fields.AppendJSON(out.AvailableBuffer()), '\n'))
	}
	return out.Flush()
}

func (cmd parseCommand) response(c *call, source []byte) (response *model.Response, err error) {
	response = &model.Response{URL: firstStartURL(source), Status: http.StatusOK, Header: http.Header{}}
	if cmd.URL != "" {
		if response.URL, err = weburl.Parse(cmd.URL); err != nil {
			return nil, model.Refuse(model.ErrBadInput, "--url: %v", err)
		}
	}
	if response.Body, err = c.readFile(cmd.Saved); err != nil {
		return nil, err
	}
	// No charset is named, so the page's own declaration counts.
	response.Header.Set("Content-Type", savedTypes[strings.ToLower(filepath.Ext(cmd.Saved))])
	return response, nil
}

func firstStartURL(source []byte) string {
	def, _ := definition.Parse(source)
	run := model.Run{Spider: def.Name, Params: def.Params}
	for _, start := range def.Start {
		expanded, _ := model.Expand(start.URL, run.Vars(), model.InURL)
		if url, err := weburl.Parse(expanded); err == nil {
			return url
		}
	}
	return "http://localhost/"
}

func (c *call) warnAbout(found model.Extraction) {
	const listed = 20
	for _, value := range found.Unconverted[:min(len(found.Unconverted), listed)] {
		c.say("%s.%s is null, not %.80q: %s", value.Type, value.Field, value.Text, value.Cause)
	}
	if more := len(found.Unconverted) - listed; more > 0 {
		c.say("%s would not convert.", model.Count(more, "more value"))
	}
	for _, selector := range found.Matched {
		if !selector.Matched {
			c.say("%s: %q matched nothing. %s", selector.Path, selector.Selector, selector.Hint)
		}
	}
}
