// Package templates holds the dashboard's layout and the components that its pages share.
package templates

import (
	"context"
	"fmt"
	"net/url"

	"trawl.example/trawl/model"
	"trawl.example/trawl/static"
)

// Frame is what every page knows about its request.
type Frame struct {
	// Prefix is the path that the dashboard is served under, with no slash at its end.
	Prefix  string
	Version string
	User    string
	Role    model.Role
	CSRF    string
	// Theme is light or dark, or else follows the system.
	Theme string
	Flash Flash
	// Typed holds the values of a form that was refused, to show them again.
	Typed url.Values
	// Live makes the page listen for changes to its LiveParts.
	Live bool
}

// Flash is a message shown once, after an action.
type Flash struct {
	Tone Tone
	Text string
}

// Page describes one page to Layout.
type Page struct {
	Title string
	// Section is the path of the navigation link to mark, such as /spiders.
	Section string
	// Wide lets the page use the whole window.
	Wide bool
	// Styles and Scripts are further files below static/. Scripts load as modules.
	Styles, Scripts []string
}

// LiveParts names the templ fragments that a live page streams. Each holds elements with an id.
const LiveParts = "live"

type frameKey struct{}

// WithFrame gives components their frame.
func WithFrame(ctx context.Context, frame Frame) context.Context {
	return context.WithValue(ctx, frameKey{}, frame)
}

// FrameOf gives the frame of the page being rendered.
func FrameOf(ctx context.Context) Frame {
	frame, _ := ctx.Value(frameKey{}).(Frame)
	return frame
}

// Can reports whether the viewer has at least the role.
func Can(ctx context.Context, role model.Role) bool { return FrameOf(ctx).Role.Allows(role) }

// Typed gives what the user had typed into a field of a refused form, or else the usual value.
func Typed(ctx context.Context, name, usual string) string {
	if typed := FrameOf(ctx).Typed; typed.Has(name) {
		return typed.Get(name)
	}
	return usual
}

// Path joins segments into a path of the dashboard, escaping each: Path("runs", 7) is /runs/7.
func Path(segments ...any) string {
	path := ""
	for _, segment := range segments {
		path += "/" + url.PathEscape(fmt.Sprint(segment))
	}
	return path
}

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

// Asset is the URL of a file below static/.
func Asset(ctx context.Context, name string) string {
	return URL(ctx, "/static/"+static.Version()+"/"+name)
}
