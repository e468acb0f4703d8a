package extract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

// Form gives the request that a browser would send for a form of the page, with values typed in.
// The selector may match the form, something in it or something around it. Without one, the
// form is the first that asks for a password, or else the first.
func Form(resp *model.Response, css string, values model.Object) (model.Request, error) {
	p, err := decode(resp, &pageType{readsWhole: true})
	if err != nil {
		return model.Request{}, err
	}
	return p.fillForm(css, values)
}

func (p *page) fillForm(css string, values model.Object) (model.Request, error) {
	doc := p.document()
	if doc == nil {
		return model.Request{}, cmp.Or(p.err, errors.New("the page is JSON, and has no form"))
	}
	var found *goquery.Selection
	if css == "" {
		found = doc.Find(`form:has(input[type=password i])`).AddSelection(doc.Find("form"))
	} else {
		compiled, err := cachedCSS(css)
		if err != nil {
			return model.Request{}, err
		}
		found = doc.FindNodes()
		compiled.Select(doc, doc.Root().Node, func(n dom.Node) bool {
			found = selectionOf(n.Node).Closest("form").AddSelection(selectionOf(n.Node).Find("form"))
			return found.Length() == 0
		})
	}
	if found.Length() == 0 {
		return model.Request{}, fmt.Errorf("no form on the page matches %q", cmp.Or(css, "form"))
	}
	return p.submit(doc, found.Get(0), values)
}

func selectionOf(n *html.Node) *goquery.Selection { return goquery.NewDocumentFromNode(n).Selection }

// submit presses the submit button that values names, or else the first.
func (p *page) submit(doc *dom.Document, form *html.Node, values model.Object) (model.Request, error) {
	controls := controlsOf(doc, form)
	button := submitter(controls, values)
	setting := func(name string) string {
		if button != (control{}) && button.Get("form"+name) != "" {
			return strings.TrimSpace(button.Get("form" + name))
		}
		return strings.TrimSpace(dom.Node{Node: form}.Get(name))
	}
	action, err := p.resolve(cmp.Or(setting("action"), p.response.URL))
	url, web := weburl.Fetchable(action)
	if err != nil || !web {
		return model.Request{}, fmt.Errorf("the form's action %q is not an http or https URL", setting("action"))
	}
	request, sent, enc := model.Request{URL: url}, fill(controls, button, values), p.encoding
	first, _, _ := strings.Cut(strings.ReplaceAll(setting("accept-charset"), ",", " "), " ")
	if accepted, name := charset.Lookup(first); accepted != nil && !strings.HasPrefix(name, "utf-16") {
		enc = accepted
	}
	switch {
	case !strings.EqualFold(setting("method"), "post"):
		url, _, _ = strings.Cut(url, "?")
		request.URL = withQuery(url, sent.urlEncoded(enc))
	case strings.EqualFold(setting("enctype"), "multipart/form-data"):
		contentType, body := sent.multipart()
		setBody(&request, contentType, body)
	default:
		setBody(&request, urlEncodedType, sent.urlEncoded(enc))
	}
	return request, nil
}

// fill lists what the controls send. A typed value takes the place of its control's, or comes last.
func fill(controls []control, button control, typed model.Object) (sent entries) {
	var placed []string
	for _, c := range controls {
		name := c.Get("name")
		value, isTyped := typed.Lookup(name)
		switch ticked, isFlag := value.(bool); {
		case name == "":
		case !isTyped:
			sent = append(sent, c.entries(c == button)...)
		case isFlag && c.kind() == "checkbox":
			if placed = append(placed, name); ticked {
				sent = append(sent, entry{name: name, value: c.tickedValue()})
			}
		case !slices.Contains(placed, name):
			sent, placed = append(sent, entriesOf(model.Object{{Name: name, Value: value}})...), append(placed, name)
		}
	}
	return append(sent, entriesOf(typed.Without(placed...))...)
}
