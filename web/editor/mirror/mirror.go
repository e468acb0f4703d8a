// Package mirror shows a fetched page in the editor: as a harmless copy whose elements are numbered,
// with what each selector finds in it, and with selectors for what the user clicks.
package mirror

import (
	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract"
	"trawl.example/trawl/jobs/extract/propose"
	"trawl.example/trawl/model"
)

// numberAttribute holds an element's number in the copy. A JSON value's number is its offset.
const numberAttribute = "data-trawl"

// Page is a parsed response. Only one goroutine may use it at a time.
type Page struct {
	extract.Opened
	url      string
	picker   propose.Picker
	elements []*html.Node
	numbers  map[*html.Node]int
}

// Open parses a response as the engine does.
func Open(resp *model.Response) (*Page, error) {
	picker, opened, err := propose.NewPicker(resp)
	if err != nil {
		return nil, model.Refuse(model.ErrBadInput, "%v", err)
	}
	p := &Page{Opened: opened, url: resp.URL, picker: picker, numbers: map[*html.Node]int{}}
	if p.IsJSON() {
		return p, nil
	}
	for n := range p.Document.Nodes[0].Descendants() {
		if n.Type == html.ElementNode {
			p.numbers[n], p.elements = len(p.elements), append(p.elements, n)
		}
	}
	return p, nil
}

// IsJSON tells JSON from HTML and XML.
func (p *Page) IsJSON() bool { return p.Document == nil }
