// Package importer reads what users bring from elsewhere: lists of start URLs and Web Scraper
// sitemaps. Beside its result, each function gives notes that name whatever was left out or changed.
package importer

import (
	"fmt"
	"slices"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
)

const maxNotes = 50

type notes []string

func (n *notes) add(format string, args ...any) {
	switch note := fmt.Sprintf(format, args...); {
	case len(*n) > maxNotes, slices.Contains(*n, note):
	case len(*n) == maxNotes:
		*n = append(*n, "there are more notes than these")
	default:
		*n = append(*n, note)
	}
}

func refuse(format string, args ...any) error {
	return model.Refuse(model.ErrBadInput, format, args...)
}

func readText(source []byte) (string, error) {
	text, err := definition.Text(source)
	if err != nil {
		return "", refuse("%v", err)
	}
	return text, nil
}
