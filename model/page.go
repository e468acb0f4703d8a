package model

// Page is a page type: how to read one kind of page.
type Page struct {
	Name     string     `json:"name"`
	Follow   []Follow   `json:"follow,omitempty"`
	Items    []ItemRule `json:"items,omitempty"`
	Parse    string     `json:"parse,omitempty"`
	Expect   string     `json:"expect,omitempty"`
	Statuses []int      `json:"statuses,omitempty"`
	Render   *Render    `json:"render,omitempty"`
}

// LeadsOn reports whether pages of this type can link to further pages.
func (p Page) LeadsOn() bool { return len(p.Follow) > 0 || p.Parse != "" }

// Render loads a page in a headless browser. Written as true, it has no options.
type Render struct {
	WaitFor string `json:"wait_for,omitempty"`
	Scroll  int    `json:"scroll,omitempty"`
	Click   string `json:"click,omitempty"`
}

// Selector picks values or rows from a page.
type Selector struct {
	CSS    string `json:"css,omitempty"`
	XPath  string `json:"xpath,omitempty"`
	JSON   string `json:"json,omitempty"`
	JSONLD string `json:"jsonld,omitempty"`
}

// Each picks the rows that a rule runs on.
type Each struct {
	Selector
	Split string `json:"split,omitempty"`
}

// Follow is a rule that finds further pages.
type Follow struct {
	Selector
	Expr            string  `json:"expr,omitempty"`
	Page            string  `json:"page,omitempty"`
	Match           string  `json:"match,omitempty"`
	Exclude         string  `json:"exclude,omitempty"`
	Priority        int     `json:"priority,omitempty"`
	Each            *Each   `json:"each,omitempty"`
	Data            []Field `json:"data,omitempty"`
	Where           string  `json:"where,omitempty"`
	Store           bool    `json:"store,omitempty"`
	FingerprintData []Field `json:"fingerprint_data,omitempty"`
	Sending
}

// DefaultItemType is the type of items whose rule names none.
const DefaultItemType = "item"

// ItemRule makes items from a page.
type ItemRule struct {
	Type   string  `json:"type,omitempty"`
	Each   *Each   `json:"each,omitempty"`
	Where  string  `json:"where,omitempty"`
	Fields []Field `json:"fields,omitempty"`
}

// Field makes one value. The entries of Or are fields without a name.
type Field struct {
	Name string `json:"name,omitempty"`
	Selector
	Value   any       `json:"value,omitempty"`
	All     bool      `json:"all,omitempty"`
	Regex   string    `json:"regex,omitempty"`
	Replace []Replace `json:"replace,omitempty"`
	Map     []Mapping `json:"map,omitempty"`
	Join    *string   `json:"join,omitempty"`
	Expr    string    `json:"expr,omitempty"`
	Type    string    `json:"type,omitempty"`
	Format  string    `json:"format,omitempty"`
	Fields  []Field   `json:"fields,omitempty"`
	Or      []Field   `json:"or,omitempty"`
	Default any       `json:"default,omitempty"`
	Hidden  bool      `json:"hidden,omitempty"`
}

// Replace is one rewrite of a value.
type Replace struct {
	Pattern string `json:"pattern"`
	With    string `json:"with"`
}

// Mapping gives Value for text that matches a pattern.
type Mapping struct {
	Match string `json:"match"`
	Value any    `json:"value"`
}
