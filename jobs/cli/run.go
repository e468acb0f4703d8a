package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
)

type runCommand struct {
	File      string     `arg:"" help:"The spider's definition, in YAML or JSON."`
	Output    outputs    `short:"o" placeholder:"FILE" help:"Add a feed. Its extension picks the format, and - is standard output."`
	Overwrite outputs    `short:"O" placeholder:"FILE" help:"Like -o, but a run that succeeds replaces the file."`
	Param     []param    `short:"a" sep:"none" placeholder:"NAME=VALUE" help:"Set a param."`
	JSON      bool       `help:"Print the run as JSON on standard output."`
	Resume    bool       `help:"Continue this spider's interrupted run."`
	Offline   bool       `help:"Read pages only from the cache."`
	Now       *instant   `placeholder:"TIME" help:"Fix the clock that pipelines and scripts see (RFC 3339)."`
	Crawl     crawlFlags `embed:""`
}

// outputs are the files of a repeated flag.
type outputs []string

// Decode takes -:FORMAT, for standard output, as a value. To the parser it looks like a flag.
func (o *outputs) Decode(ctx *kong.DecodeContext) error {
	if strings.HasPrefix(ctx.Scan.Peek().String(), "-:") {
		*o = append(*o, ctx.Scan.Pop().String())
		return nil
	}
	file, err := ctx.Scan.PopValue("file")
	*o = append(*o, file.String())
	return err
}

type param model.Member

func (p *param) UnmarshalText(text []byte) error {
	name, value, ok := strings.Cut(string(text), "=")
	if !ok {
		return fmt.Errorf("%q has no value; write it like NAME=VALUE", text)
	}
	*p = param{Name: strings.TrimSpace(name), Value: value}
	return nil
}

type instant time.Time

func (t *instant) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(strings.TrimSpace(string(text))), " ", "T", 1))
	if err != nil {
		return fmt.Errorf("%q is not a time with a zone; write it like 2026-03-04T09:30:00Z", text)
	}
	*t = instant(parsed)
	return nil
}

func (r runCommand) Run(ctx context.Context, c *call) error {
	order, err := r.order(c)
	if err != nil {
		return err
	}
	var runs []*model.Run
	err = c.withService(ctx, func(service *jobs.Service) error {
		order.Watch = func(run *model.Run) func(*model.Run) {
			r.introduce(c, order, run)
			stop := c.watch(ctx, service.Store, run)
			return func(run *model.Run) {
				if stop(); run != nil {
					c.summarise(run)
					runs = append(runs, run)
				}
			}
		}
		return service.RunHere(ctx, order)
	}, r.Crawl.apply, func(s *jobs.Settings) {
		s.Secret = func(name string) (string, bool) { return os.LookupEnv("TRAWL_SECRET_" + name) }
	})
	if err != nil {
		return err
	}
	if r.JSON {
		if err := json.NewEncoder(c.Stdout).Encode(runs[len(runs)-1]); err != nil {
			return err
		}
	}
	return exitOf(runs)
}

func (r runCommand) order(c *call) (order jobs.Foreground, err error) {
	order.Resume, order.Options.Offline, order.Options.Now = r.Resume, r.Offline, (*time.Time)(r.Now)
	for _, p := range r.Param {
		order.Params = order.Params.With(p.Name, p.Value)
	}
	for i, uri := range slices.Concat(r.Output, r.Overwrite) {
		order.Options.Feeds = append(order.Options.Feeds, model.CommandLineFeed{URI: uri, Replace: i >= len(r.Output)})
	}
	if order.Options.Folder, err = os.Getwd(); err != nil {
		return order, err
	}
	order.Source, err = c.readDefinition(r.File)
	return order, err
}

// introduce says how a resumed run differs from what the command asks for.
func (r runCommand) introduce(c *call, order jobs.Foreground, run *model.Run) {
	if !r.Resume {
		return
	}
	c.say("Resuming run %d of %s after %s.", run.ID, run.Spider, model.Count(run.Pages, "page"))
	if text, _ := definition.Text(order.Source); text != run.Definition {
		c.say("%s has changed since; the run keeps the definition that it began with.", r.File)
	}
	if len(r.Param) > 0 || len(order.Options.Feeds) > 0 && !slices.Equal(order.Options.Feeds, run.Options.Feeds) {
		c.say("The run keeps the params and feeds that it began with.")
	}
}

// exitOf gives the worst outcome among a run and its follow-ups.
func exitOf(runs []*model.Run) exitStatus {
	status := exitOK
	for _, run := range runs {
		switch {
		case run.Status == model.Partial:
			status = exitPartial
		case run.Reason == model.ReasonDefinition:
			return exitUsage
		case run.Status != model.Succeeded:
			return exitFailed
		}
	}
	return status
}

// writesItemsOut reports whether a command-line feed of the run goes to standard output.
func writesItemsOut(run *model.Run) bool {
	return slices.ContainsFunc(run.Options.Feeds, func(feed model.CommandLineFeed) bool { return storage.Scheme(feed.URI) == "stdout" })
}
