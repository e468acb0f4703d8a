package editor

import (
	"bytes"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	view "trawl.example/trawl/templates/editor"
	"trawl.example/trawl/web/editor/mirror"
	"trawl.example/trawl/web/site"
)

// Limits on the styles, images and fonts of one page.
const (
	mostAssets   = 1000
	largestAsset = 10 << 20
	assetTimeout = 8 * time.Second
)

const policyHeader = "Content-Security-Policy"

// framePolicy allows no script, form or navigation, and only what the dashboard itself serves.
// The editor reads the frame, so that keeps its origin.
const framePolicy = "sandbox allow-same-origin; default-src 'none'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"font-src 'self' data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"

func (e *editor) snapshotIn(c echo.Context) (*snapshot, mirror.Assets, error) {
	s := e.snapshots.get(c.Param("id"), site.Caller(c).UserID)
	if s == nil {
		return nil, "", model.Refuse(model.ErrNotFound, "this page is no longer held; fetch it again")
	}
	return s, mirror.Assets(e.Prefix + "/editor/pages/" + s.id + "/asset"), nil
}

func (e *editor) showPage(c echo.Context) error {
	s, assets, err := e.snapshotIn(c)
	if err != nil {
		return err
	}
	page, err := mirror.Open(s.response)
	if err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set(policyHeader, framePolicy)
	if tree := page.Tree(); tree != nil {
		return e.Render(c, http.StatusOK, view.Tree(*tree))
	}
	// A request must pass both policies, so the page can ask the dashboard for nothing but its own assets.
	header.Add(policyHeader, "default-src 'unsafe-inline' data: *:*"+string(assets))
	header.Set("X-DNS-Prefetch-Control", "off")
	var copied bytes.Buffer
	if err := page.WriteHTML(&copied, assets); err != nil {
		return model.Refuse(model.ErrBadInput, "the page cannot be shown: %v", err)
	}
	return c.HTMLBlob(http.StatusOK, copied.Bytes())
}

// forAssets keeps the spider's proxies and user agent, and none of its credentials.
// As in a browser, robots.txt has no say over what a page in view embeds.
func forAssets(def *model.Definition) model.Definition {
	return model.Definition{Name: "preview", Params: def.Params, Crawl: model.Crawl{
		Domains: []string{"*"}, Proxies: def.Crawl.Proxies, UserAgent: def.Crawl.UserAgent, PerHost: 6,
		Robots: new(false), Retries: new(0), Timeout: model.Duration(assetTimeout), MaxBody: largestAsset,
	}}
}

// showAsset passes on a stylesheet, an image or a font. What cannot be had is empty, and the page shows without it.
func (e *editor) showAsset(c echo.Context) error {
	s, assets, err := e.snapshotIn(c)
	if err != nil {
		return err
	}
	c.Response().Header().Set(policyHeader, "sandbox; default-src 'none'; style-src 'unsafe-inline'")
	c.Response().Header().Set("Cache-Control", "private, max-age=3600")
	source, err := definition.YAML(&s.fetching)
	if err != nil || c.QueryParam("url") == "" || s.assets.Add(1) > mostAssets {
		return c.Blob(http.StatusOK, "text/css", nil)
	}
	response, err := e.service.Engine.Fetch(c.Request().Context(), []byte(source), "", literal(c.QueryParam("url")))
	if err != nil || response.Status != http.StatusOK {
		return c.Blob(http.StatusOK, "text/css", nil)
	}
	switch kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); {
	case strings.HasPrefix(kind, "image/"):
		return c.Blob(http.StatusOK, kind, response.Body)
	case strings.HasPrefix(kind, "text/css"):
		return c.Blob(http.StatusOK, kind, []byte(assets.Stylesheet(string(response.Body), response.URL)))
	}
	// Under this type, nothing from outside can pass for a page or a script of the dashboard.
	return c.Blob(http.StatusOK, echo.MIMEOctetStream, response.Body)
}
