package crawl

import (
	"context"
	"encoding/json"
	"net"
	"regexp"
	"slices"
	"strings"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
)

// reach is what a run may touch outside Trawl: addresses, folders and secrets.
type reach struct {
	guard   fetch.Guard
	secrets model.Secrets
	targets storage.Targets
}

func (e *Engine) reachOf(ctx context.Context, run *model.Run, p *program) (reach, error) {
	r := reach{guard: e.config.Guard}
	if names := model.SecretNames(run.Definition); len(names) > 0 && e.config.Secrets != nil {
		var err error
		if r.secrets, err = e.config.Secrets(ctx, names); err != nil {
			return r, err
		}
	}
	r.targets = storage.Targets{
		Folder: e.config.Exports, Confined: true, Dial: r.guard.DialContext, Secrets: r.secrets,
	}
	if run.Origin != model.FromCommandLine {
		return r, nil
	}
	named := append(p.namedHosts(), fetch.ProxyHosts(p.settings, r.secrets)...)
	r.guard.Trusted = slices.Concat(r.guard.Trusted, named)
	r.targets.Secrets = slices.Clone(r.secrets)
	for i := range r.secrets {
		if len(r.secrets[i].Hosts) == 0 {
			// A bucket's URI does not name its server, and no page can choose a storage.
			r.secrets[i].Hosts, r.targets.Secrets[i].Hosts = named, []string{"*"}
		}
	}
	// A server's standard output is its operator's log or terminal, where no editor may write.
	r.targets.Stdout = e.config.Stdout
	// Here every storage is one that the definition or its user's environment names.
	r.targets.Folder, r.targets.Confined, r.targets.Dial = run.Options.Folder, false, new(net.Dialer).DialContext
	return r, nil
}

// load compiles a run's definition.
func (e *Engine) load(ctx context.Context, run *model.Run, log func(string)) (*program, reach, error) {
	p, problems := compileSource([]byte(run.Definition), run, log)
	if len(problems) > 0 {
		return nil, reach{}, problems
	}
	r, err := e.reachOf(ctx, run, p)
	return p, r, err
}

var hostInURL = regexp.MustCompile(`://(?:[^/@\s"]*@)?(\[[0-9a-fA-F:.]+\]|[\w.-]+)`)

// namedHosts lists the hosts that the definition, with its params, itself names.
func (p *program) namedHosts() []string {
	hosts := append(p.starts.hosts(), p.def.Crawl.Domains...)
	def := *p.def
	def.Description, def.Params = "", p.vars
	// A definition is plain data, which always encodes.
	text, _ := json.Marshal(def)
	expanded := placeholders.ReplaceAllStringFunc(string(text), func(placeholder string) string {
		value, _ := model.Expand(placeholder, p.vars, nil)
		return value
	})
	for _, match := range hostInURL.FindAllStringSubmatch(expanded, -1) {
		hosts = append(hosts, strings.ToLower(match[1]))
	}
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return host == "*" })
}

var placeholders = regexp.MustCompile(`%\(\w+\)s`)
