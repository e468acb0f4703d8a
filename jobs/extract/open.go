package extract

import (
	"time"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/extract/convert"
	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/model"
)

// Opened is a whole page as selectors see it, for tools that help to write them.
type Opened struct {
	// Document is nil for JSON.
	Document *dom.Document
	JSON     gjson.Result
	// Locale reads numbers and dates as a spider without a locale of its own would.
	Locale convert.Locale
}

// Open decodes and parses a response.
func Open(resp *model.Response) (Opened, error) {
	p, err := decode(resp, &pageType{readsWhole: true})
	if err != nil {
		return Opened{}, err
	}
	opened := Opened{Document: p.document(), JSON: p.json, Locale: convert.NewLocale("", p.language(), time.UTC)}
	return opened, p.err
}
