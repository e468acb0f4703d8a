// Package templates holds the dashboard's layout and the components that its pages share.
package templates

import (
	"context"
	"net/url"

	"trawl.example/trawl/model"
)

// Frame is what every page knows about its request.
type Frame struct {
	// Prefix is the path that the dashboard is served under, with no slash at its end.
	Prefix  string
	Version string
	// DemoHost is the name that spiders know the demo site by.
	DemoHost string
	User     string
	Role     model.Role
	CSRF     string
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
