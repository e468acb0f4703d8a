package frontier

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// linkOf keeps what a frontier holds of a request.
func linkOf(request model.Request) model.Link {
	link := model.Link{Fingerprint: request.URL, Identity: weburl.Canonical(&request), Priority: int64(request.Priority)}
	if len(request.Data) > 0 {
		link.QueueData = request.Data.AppendJSON(nil)
	}
	if len(request.FingerprintData) > 0 {
		link.FingerprintData = request.FingerprintData.AppendJSON(nil)
	}
	return link
}

// ParseLinks reads URLs as a person lists them, one to a line.
func ParseLinks(text string, priority int) ([]model.Link, error) {
	var links []model.Link
	lines := strings.Split(strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		url, err := weburl.Parse(line)
		if err != nil {
			return nil, model.Refuse(model.ErrBadInput, "line %d: %v", i+1, err)
		}
		links = append(links, linkOf(model.Request{URL: url, Priority: priority}))
	}
	return links, nil
}

// Peek gives up to n of the links that a run would read, and changes nothing. It sees none of a remote frontier.
func (p *Plan) Peek(ctx context.Context, s *store.Store, n int) (requests []model.Request, err error) {
	if p.remote != nil {
		return nil, nil
	}
	slots, err := s.Slots(ctx, p.name)
	for i := 0; i < len(slots) && len(requests) < n && err == nil; i++ {
		if p.consume != allSlots && p.consume != slots[i].Name {
			continue
		}
		var links []model.StoredLink
		links, err = s.Links(ctx, p.name, slots[i].Name, model.LinkQueued, model.LinkPlace{}, n-len(requests))
		for j := range links {
			if request, err := p.requestOf(&links[j]); err == nil {
				requests = append(requests, request)
			}
		}
	}
	return requests, err
}

func (p *Plan) requestOf(link *model.StoredLink) (model.Request, error) {
	url, err := weburl.Parse(link.Fingerprint)
	request := model.Request{URL: url, Page: p.page, Priority: int(link.Priority), Receipt: receiptOf(link).String()}
	switch data := model.FromJSON(gjson.ParseBytes(link.QueueData)).(type) {
	case nil:
	case model.Object:
		request.Data = data
	default:
		// Other clients may queue any JSON value.
		request.Data = model.Object{{Name: "value", Value: data}}
	}
	return request, err
}

// receipt is all that it takes to settle a link, so a resumed run needs no record of those it has read.
type receipt struct {
	slotID   int64
	place    model.LinkPlace
	attempts int
}

const receiptFormat = "%d/%d/%d/%d"

func receiptOf(link *model.StoredLink) receipt {
	return receipt{link.SlotID, link.Place(), link.Attempts}
}

func (r receipt) String() string {
	return fmt.Sprintf(receiptFormat, r.slotID, r.place.Priority, r.place.Seq, r.attempts)
}

func parseReceipt(text string) (r receipt, ok bool) {
	_, err := fmt.Sscanf(text, receiptFormat, &r.slotID, &r.place.Priority, &r.place.Seq, &r.attempts)
	return r, err == nil
}

func (r receipt) outcome(failure error) store.LinkOutcome {
	outcome := store.LinkOutcome{SlotID: r.slotID, LinkPlace: r.place, State: model.LinkDone}
	if failure != nil {
		outcome.State, outcome.Error = model.LinkQueued, failure.Error()
		if r.attempts+1 >= model.MaxLinkAttempts {
			outcome.State = model.LinkFailed
		}
	}
	return outcome
}
