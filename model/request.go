package model

import (
	"net/http"
	"time"
)

// Request is a page to fetch: a task, in pipelines and expressions. It is stored as JSON,
// so it holds secrets only as markers.
type Request struct {
	// URL is absolute, serialised as a browser would, and has no fragment.
	URL string `json:"url"`
	// Method is empty for GET.
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	// Page names the page type that reads the response.
	Page     string `json:"page,omitempty"`
	Data     Object `json:"data,omitempty"`
	Priority int    `json:"priority,omitempty"`
	Depth    int    `json:"depth,omitempty"`
	Referrer string `json:"referrer,omitempty"`

	// Sitemap marks a sitemap or an index of them, whose URLs that fit Match get Page.
	Sitemap bool   `json:"sitemap,omitempty"`
	Match   string `json:"match,omitempty"`

	// Store sends the link to the frontier instead of fetching it.
	Store           bool   `json:"store,omitempty"`
	FingerprintData Object `json:"fingerprint_data,omitempty"`
	// Receipt identifies the frontier link that this request came from.
	Receipt string `json:"receipt,omitempty"`
}

// Response is a whole page, decompressed but not decoded.
type Response struct {
	// URL is the address after redirects, with secrets as markers.
	URL    string
	Status int
	Header http.Header
	Body   []byte
	// Redirected is the last request made, when it is not the first.
	Redirected *Request
	// Cached says that the body came from the cache.
	Cached bool
}

// Extraction is what one page gave.
type Extraction struct {
	Items []Item
	Links []Request
	// Unconverted lists values that became null because they would not convert.
	Unconverted []Unconverted
	// Matched has an entry for each selector that was tried on the page.
	Matched []SelectorResult
}

// Unconverted is a value that did not fit its field's type.
type Unconverted struct {
	Type  string
	Field string
	Text  string
	// Cause is the same for every value with the same fault, so that they can be counted.
	Cause string
}

// SelectorResult says whether a selector of the definition matched on a page.
type SelectorResult struct {
	Path     string
	Selector string
	Matched  bool
	// Hint is a likely fix for a selector that did not match.
	Hint string
}

// Outcome is what became of a request.
type Outcome string

// The outcomes of a request.
const (
	OutcomeParsed    Outcome = "parsed"
	OutcomeGone      Outcome = "gone"
	OutcomeBarred    Outcome = "barred"
	OutcomeDuplicate Outcome = "duplicate"
	OutcomeFailed    Outcome = "failed"
)

// Visit is a line of a run's request list.
type Visit struct {
	URL      string        `json:"url"`
	Method   string        `json:"method,omitempty"`
	Page     string        `json:"page,omitempty"`
	Referrer string        `json:"referrer,omitempty"`
	Outcome  Outcome       `json:"outcome"`
	Status   int           `json:"status,omitempty"`
	Bytes    int           `json:"bytes"`
	Took     time.Duration `json:"took_ns"`
	Attempts int           `json:"attempts"`
	Items    int           `json:"items"`
	Error    string        `json:"error,omitempty"`
}
