package hcf

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"trawl.example/trawl/model"
	"trawl.example/trawl/web/site"
)

const (
	// A large write is made in steps, so that runs get their turn at the database.
	linksAtOnce, batchesAtOnce = 10_000, 100
)

var errTooLarge = model.Refuse(nil, "the body takes more than %s; send it in parts", model.Size(site.MaxBody))

func (s server) add(out *reply, r *http.Request) error {
	links, err := readLines(r, `{"fp": "URL", "p": 0}`, (*model.Link).Check)
	if err != nil {
		return err
	}
	var total int64
	for chunk := range slices.Chunk(links, linksAtOnce) {
		added, err := s.Store.AddLinks(r.Context(), r.PathValue("frontier"), r.PathValue("slot"), chunk)
		if total += added; err != nil {
			return err
		}
	}
	return out.line(map[string]int64{"newcount": total})
}

func (s server) finishBatches(_ *reply, r *http.Request) error {
	ids, err := readLines(r, `"a batch's id"`, func(*string) error { return nil })
	if err != nil {
		return err
	}
	slot, err := s.slot(r)
	for chunk := range slices.Chunk(ids, batchesAtOnce) {
		if err == nil {
			err = s.Store.FinishBatches(r.Context(), slot.ID, chunk)
		}
	}
	return err
}

func (s server) clear(_ *reply, r *http.Request) error {
	return s.Store.ClearSlot(r.Context(), r.PathValue("frontier"), r.PathValue("slot"))
}

// readLines reads a whole body of JSON Lines, so that nothing is written if any line is bad.
func readLines[Line any](r *http.Request, example string, check func(*Line) error) ([]Line, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	var lines []Line
	number := 0
	for text := range bytes.Lines(bytes.TrimPrefix(body, []byte("\uFEFF"))) {
		if number++; len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		var line Line
		if json.Unmarshal(text, &line) != nil {
			return nil, model.Refuse(model.ErrBadInput, "line %d is not JSON of the form %s", number, example)
		}
		if err := check(&line); err != nil {
			return nil, model.Refuse(model.ErrBadInput, "line %d: %v", number, err)
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func readBody(r *http.Request) (body []byte, err error) {
	var source io.Reader = r.Body
	if strings.EqualFold(r.Header.Get("Content-Encoding"), "gzip") {
		source, err = gzip.NewReader(r.Body)
	}
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(source, site.MaxBody+1))
	}
	if err != nil {
		return nil, model.Refuse(model.ErrBadInput, "the body could not be read: %v", err)
	}
	if len(body) > site.MaxBody {
		return nil, errTooLarge
	}
	return body, nil
}
