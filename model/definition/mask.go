package definition

import (
	"reflect"
	"regexp"
	"strings"

	"trawl.example/trawl/model"
)

// For gives a saved definition's text as a user of that role may see it. Those who cannot edit it
// do not see the credentials typed into it; it is then written afresh, without its comments.
func For(role model.Role, source string) string {
	if role.Allows(model.RoleEditor) {
		return source
	}
	def, _ := Parse([]byte(source))
	root := encode(reflect.ValueOf(def))
	if !root.mask("") {
		// A comment may still hold a URI.
		return typedPassword.ReplaceAllString(source, "$1@")
	}
	var out strings.Builder
	writeBlock(&out, root, 0)
	return out.String()
}

var (
	credentialHeader = regexp.MustCompile(`(?i)auth|cookie|key|token|secret|session|password`)
	// namesSecret is text that holds no more than a scheme and placeholders, as Bearer %(secret.KEY)s does.
	namesSecret = regexp.MustCompile(`^(\w+[ =])?(%\([^()]+\)s)+$|^$`)
	// A webhook's path is its credential.
	afterHost     = regexp.MustCompile(`(://[^/]+/).+`)
	typedPassword = regexp.MustCompile(`(://[^/:@\s]*):[^%/\s][^/\s]*@`)
	namedPassword = regexp.MustCompile(`://[^/:@\s]*:%\([^()]+\)s@`)
)

// mask covers the credentials in the value of a key, and reports whether there were any.
func (n *node) mask(key string) (found bool) {
	for _, e := range n.entries {
		if e.value.kind != scalarNode {
			found = e.value.mask(e.key) || found
		} else if shown := masked(key, e.key, e.value.text); shown != e.value.text {
			*e.value, found = *textNode(shown), true
		}
	}
	return found
}

func masked(parent, key, text string) string {
	switch {
	case namesSecret.MatchString(text), namedPassword.MatchString(text):
		return text
	case model.NamesCredential(key), parent == "cookies", parent == "remote" && key == "auth",
		parent == "headers" && credentialHeader.MatchString(key):
		return model.Masked
	case key == "webhook":
		return afterHost.ReplaceAllString(model.WithoutPassword(text), "${1}"+model.Masked)
	case parent == "proxies" && !strings.Contains(text, "://"):
		return strings.TrimPrefix(model.WithoutPassword("://"+text), "://")
	}
	return model.WithoutPassword(text)
}
