package chromium

import (
	"context"
	"fmt"
	"net/http"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"trawl.example/trawl/model"
)

// Kind is why the browser makes a request.
type Kind int

// The kinds of request.
const (
	// Navigation loads the tab's own document.
	Navigation Kind = iota
	// Data is asked for by a script, or fills a frame.
	Data
	// Asset is a script or a style.
	Asset
)

// Request is one that the browser wants made.
type Request struct {
	model.Request
	Kind Kind
}

// blankImage stands for every picture. Pictures add nothing to the HTML, but a page may
// swap one that fails for a placeholder, and so lose its address.
var blankImage = &model.Response{
	Status: http.StatusOK,
	Header: http.Header{"Content-Type": {"image/svg+xml"}, "Access-Control-Allow-Origin": {"*"}},
	Body:   []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100"/>`),
}

// answer settles a paused request. The calls fail only if the page no longer waits for it.
func (t *tab) answer(ctx context.Context, paused fetch.EventRequestPaused) {
	var resp *model.Response
	switch paused.ResourceType {
	case network.ResourceTypeEventSource:
		// A stream has no end to wait for, so it goes through the tab's proxy.
		_, _ = cdp.Call(ctx, t.target, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: paused.RequestID})
		return
	case network.ResourceTypeImage:
		resp = blankImage
	case network.ResourceTypeScript, network.ResourceTypeStylesheet:
		resp = t.fetch(ctx, paused, Asset)
	case network.ResourceTypeXHR, network.ResourceTypeFetch, network.ResourceTypePreflight, network.ResourceTypeDocument:
		if paused.ResourceType == network.ResourceTypeDocument && string(paused.FrameID) == string(t.target.TargetID) {
			resp = t.fetch(ctx, paused, Navigation)
		} else {
			resp = t.fetch(ctx, paused, Data)
		}
	}
	if resp == nil {
		_, _ = cdp.Call(ctx, t.target, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonBlockedByClient})
		return
	}
	_, _ = cdp.Call(ctx, t.target, fetch.FulfillRequest, fulfilment(paused.RequestID, resp))
}

func (t *tab) fetch(ctx context.Context, paused fetch.EventRequestPaused, kind Kind) *model.Response {
	req := Request{model.Request{URL: paused.Request.URL, Method: paused.Request.Method, Headers: map[string]string{}}, kind}
	for name, value := range paused.Request.Headers {
		req.Headers[http.CanonicalHeaderKey(name)] = fmt.Sprint(value)
	}
	for _, entry := range paused.Request.PostDataEntries {
		req.Body += string(entry.Bytes)
	}
	resp, err := t.Fetch(ctx, req)
	if err == nil {
		return resp
	}
	if kind == Navigation {
		t.fail(err)
	}
	t.refusal.CompareAndSwap(nil, new(fmt.Errorf("%.200s: %w", req.URL, err)))
	return nil
}

// wireHeaders describe a body as it travelled, or would keep the browser from showing it.
var wireHeaders = map[string]bool{"Content-Encoding": true, "Content-Length": true, "Content-Disposition": true}

func fulfilment(id fetch.RequestID, resp *model.Response) fetch.FulfillRequestParams {
	// The binary form carries values that are not UTF-8.
	var headers []byte
	for name, values := range resp.Header {
		for _, value := range values {
			if !wireHeaders[name] {
				headers = fmt.Appendf(headers, "%s: %s\x00", name, value)
			}
		}
	}
	// Chromium refuses a status that it does not know unless it comes with a phrase.
	return fetch.FulfillRequestParams{RequestID: id, ResponseCode: int64(resp.Status), ResponsePhrase: "-", BinaryResponseHeaders: headers, Body: resp.Body}
}
