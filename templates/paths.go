package templates

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"trawl.example/trawl/static"
)

// Path joins segments into a path of the dashboard, escaping each: Path("runs", 7) is /runs/7.
func Path(segments ...any) string {
	path := ""
	for _, segment := range segments {
		path += "/" + url.PathEscape(fmt.Sprint(segment))
	}
	return path
}

// RunPath is the path of a run's page, or of one under it.
func RunPath(id int64, rest ...any) string { return Path("runs", id) + Path(rest...) }

// SpiderPath is the path of a spider's page, or of one under it.
func SpiderPath(name string, rest ...any) string {
	// The editor has the plain paths of these two names.
	if len(rest) == 0 && (name == "new" || name == "import") {
		rest = []any{"overview"}
	}
	return Path("spiders", name) + Path(rest...)
}

// SlotPath is the path of the page of a frontier's slot.
func SlotPath(frontier, slot string) string { return Path("frontiers", frontier, "slots", slot) }

// WithQuery adds names and values, in turn, to a path. Empty and zero values are left out.
func WithQuery(path string, pairs ...any) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if value := pairs[i+1]; value != 0 && value != int64(0) && fmt.Sprint(value) != "" {
			query.Add(fmt.Sprint(pairs[i]), fmt.Sprint(value))
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// URL puts the prefix before a path of the dashboard. Every link and form goes through it.
func URL(ctx context.Context, path string) string { return FrameOf(ctx).Prefix + path }

// Visit is where a browser can see a scraped URL. The demo site's host exists only inside Trawl.
func Visit(ctx context.Context, address string) string {
	if path, ofDemo := strings.CutPrefix(address, "http://"+FrameOf(ctx).DemoHost+"/"); ofDemo {
		return URL(ctx, "/demo/"+path)
	}
	return address
}

// Asset is the URL of a file below static/.
func Asset(ctx context.Context, name string) string {
	return URL(ctx, "/static/"+static.Version()+"/"+name)
}
