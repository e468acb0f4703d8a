package hcf

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"net/http"
	"strconv"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const pageLinks = 1000

func (s server) listFrontiers(out *reply, r *http.Request) error {
	frontiers, err := s.Store.Frontiers(r.Context())
	if err != nil {
		return err
	}
	return out.line(names(frontiers, func(f model.FrontierSummary) string { return f.Name }))
}

func (s server) listSlots(out *reply, r *http.Request) error {
	slots, err := s.Store.Slots(r.Context(), r.PathValue("frontier"))
	if err != nil {
		return err
	}
	return out.line(names(slots, func(slot model.Slot) string { return slot.Name }))
}

func names[T any](things []T, name func(T) string) []string {
	all := make([]string, len(things))
	for i, thing := range things {
		all[i] = name(thing)
	}
	return all
}

type batch struct {
	ID string `json:"id"`
	// Requests are pairs of a fingerprint and its queue data.
	Requests [][2]any `json:"requests"`
}

// readQueue gives whole batches until they hold mincount links. A slot that a run holds reads as empty.
func (s server) readQueue(out *reply, r *http.Request) error {
	wanted, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("mincount"), strconv.Itoa(math.MaxInt)))
	if err != nil || wanted < 0 {
		return model.Refuse(model.ErrBadInput, "mincount must be a whole number")
	}
	if slot, err := s.slot(r); err != nil || slot.RunID != 0 {
		return err
	}
	var current batch
	for link, err := range s.links(r, model.LinkQueued) {
		if err != nil {
			return err
		}
		if id := store.BatchID(link); id != current.ID {
			if current.ID != "" {
				if err := out.line(current); err != nil || wanted <= 0 {
					return err
				}
			}
			current = batch{ID: id}
		}
		current.Requests, wanted = append(current.Requests, [2]any{link.Fingerprint, link.QueueData}), wanted-1
	}
	if current.ID == "" {
		return nil
	}
	return out.line(current)
}

func (s server) readFingerprints(out *reply, r *http.Request) error {
	type fingerprint struct {
		Fingerprint string          `json:"fp"`
		Data        json.RawMessage `json:"fdata,omitempty"`
	}
	// In this order, a link that moves on meanwhile is not missed.
	for _, state := range []model.LinkState{model.LinkQueued, model.LinkLeased, model.LinkFailed, model.LinkDone} {
		for link, err := range s.links(r, state) {
			if err == nil {
				err = out.line(fingerprint{link.Fingerprint, link.FingerprintData})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// slot gives the zero Slot for one that does not exist, which the protocol treats as empty.
func (s server) slot(r *http.Request) (model.Slot, error) {
	slot, err := s.Store.Slot(r.Context(), r.PathValue("frontier"), r.PathValue("slot"))
	if errors.Is(err, model.ErrNotFound) {
		return model.Slot{}, nil
	}
	return slot, err
}

func (s server) links(r *http.Request, state model.LinkState) iter.Seq2[*model.StoredLink, error] {
	return func(yield func(*model.StoredLink, error) bool) {
		for after := (model.LinkPlace{}); ; {
			links, err := s.Store.Links(r.Context(), r.PathValue("frontier"), r.PathValue("slot"), state, after, pageLinks)
			if err != nil && !errors.Is(err, model.ErrNotFound) {
				yield(nil, err)
			}
			if err != nil || len(links) == 0 {
				return
			}
			for i := range links {
				if after = links[i].Place(); !yield(&links[i], nil) {
					return
				}
			}
		}
	}
}
