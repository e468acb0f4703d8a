package fetch

// Browser is the Chromium that renders pages.
type Browser struct{ path string }

// NewBrowser starts nothing until a page needs it. An empty path finds Chromium on PATH.
func NewBrowser(path string) *Browser { return &Browser{path: path} }

// Close stops Chromium.
func (b *Browser) Close() {}
