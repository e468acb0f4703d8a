// Package model holds Trawl's plain types. It imports nothing else of ours.
package model

import (
	"cmp"
	"time"
)

// Definition is a spider as its user wrote it. The JSON names are the public keys.
// Fields of type any hold scraped values; see Object.
type Definition struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Params      Object         `json:"params,omitempty"`
	Timezone    string         `json:"timezone,omitempty"`
	Locale      string         `json:"locale,omitempty"`
	Start       []Start        `json:"start,omitempty"`
	Crawl       Crawl          `json:"crawl,omitzero"`
	Pages       []Page         `json:"pages,omitempty"`
	Script      string         `json:"script,omitempty"`
	Files       Files          `json:"files,omitzero"`
	Pipeline    Pipeline       `json:"pipeline,omitzero"`
	Feeds       []Feed         `json:"feeds,omitempty"`
	Frontier    *Frontier      `json:"frontier,omitempty"`
	Schedules   []Schedule     `json:"schedules,omitempty"`
	Notify      []Notification `json:"notify,omitempty"`
}

// Location is the spider's time zone. A bad name is a definition error, and reads as UTC here.
func (d *Definition) Location() *time.Location {
	location, err := time.LoadLocation(d.Timezone)
	if err != nil {
		return time.UTC
	}
	return location
}

// PageNames lists the names of the page types, in order.
func (d *Definition) PageNames() []string {
	names := make([]string, len(d.Pages))
	for i := range d.Pages {
		names[i] = d.Pages[i].Name
	}
	return names
}

// Consumes reports whether the spider reads its links from a frontier.
func (d *Definition) Consumes() bool { return d.Frontier != nil && d.Frontier.Consume != "" }

// Start is one entry of start: a URL, which may hold a range, or a sitemap.
type Start struct {
	URL     string `json:"url,omitempty"`
	Sitemap string `json:"sitemap,omitempty"`
	Match   string `json:"match,omitempty"`
	Page    string `json:"page,omitempty"`
	Data    Object `json:"data,omitempty"`
	Sending
}

// Sending is how a start entry or a follow rule shapes its requests.
type Sending struct {
	Method   string            `json:"method,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	Form     Object            `json:"form,omitempty"`
	JSONBody any               `json:"json_body,omitempty"`
}

// Crawl holds the settings for fetching. Read defaults through WithDefaults.
type Crawl struct {
	Domains     []string          `json:"domains,omitempty"`
	Concurrency int               `json:"concurrency,omitempty"`
	PerHost     int               `json:"per_host,omitempty"`
	Delay       Duration          `json:"delay,omitempty"`
	Robots      *bool             `json:"robots,omitempty"`
	Retries     *int              `json:"retries,omitempty"`
	Timeout     Duration          `json:"timeout,omitempty"`
	MaxBody     Size              `json:"max_body,omitempty"`
	MaxPages    int64             `json:"max_pages,omitempty"`
	MaxItems    int64             `json:"max_items,omitempty"`
	MaxDepth    *int              `json:"max_depth,omitempty"`
	MaxDuration Duration          `json:"max_duration,omitempty"`
	UserAgent   string            `json:"user_agent,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
	Cookies     map[string]string `json:"cookies,omitempty"`
	Auth        *Auth             `json:"auth,omitempty"`
	Proxies     []string          `json:"proxies,omitempty"`
	Cache       bool              `json:"cache,omitempty"`
	AllowEmpty  bool              `json:"allow_empty,omitempty"`
}

// WithDefaults fills every setting that has a default. Robots and Retries are then never nil.
func (c Crawl) WithDefaults() Crawl {
	c.Concurrency = cmp.Or(c.Concurrency, 64)
	c.PerHost = cmp.Or(c.PerHost, 2)
	c.Robots = cmp.Or(c.Robots, new(true))
	c.Retries = cmp.Or(c.Retries, new(2))
	c.Timeout = cmp.Or(c.Timeout, Duration(30*time.Second))
	c.MaxBody = cmp.Or(c.MaxBody, 64<<20)
	c.UserAgent = cmp.Or(c.UserAgent, "Mozilla/5.0 (compatible; Trawl/1)")
	return c
}

// Auth is HTTP Basic authentication.
type Auth struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// Files says where fields of type file are stored. Without a URI, that is Trawl's own storage.
type Files struct {
	URI string `json:"uri,omitempty"`
}

// Frontier connects a spider to a named set of slots that outlives its runs.
type Frontier struct {
	Name        string          `json:"name"`
	Slots       int             `json:"slots,omitempty"`
	SlotBy      string          `json:"slot_by,omitempty"`
	Slot        string          `json:"slot,omitempty"`
	Consume     string          `json:"consume,omitempty"`
	Page        string          `json:"page,omitempty"`
	MaxLinks    int             `json:"max_links,omitempty"`
	StartNext   bool            `json:"start_next,omitempty"`
	StartNextOn []string        `json:"start_next_on,omitempty"`
	Remote      *RemoteFrontier `json:"remote,omitempty"`
}

// RemoteFrontier names a service that speaks the Hub Crawl Frontier protocol.
type RemoteFrontier struct {
	Endpoint string `json:"endpoint"`
	Project  string `json:"project"`
	Auth     string `json:"auth,omitempty"`
}

// Schedule starts runs at set times, or after another spider succeeds.
type Schedule struct {
	Cron     string   `json:"cron,omitempty"`
	Every    Duration `json:"every,omitempty"`
	After    string   `json:"after,omitempty"`
	Timezone string   `json:"timezone,omitempty"`
	Params   Object   `json:"params,omitempty"`
	Overlap  string   `json:"overlap,omitempty"`
	CatchUp  *bool    `json:"catch_up,omitempty"`
	Jitter   Duration `json:"jitter,omitempty"`
	Enabled  *bool    `json:"enabled,omitempty"`
}

// Notification says whom to tell of which events.
type Notification struct {
	On      []string `json:"on,omitempty"`
	Webhook string   `json:"webhook,omitempty"`
	Email   []string `json:"email,omitempty"`
}
