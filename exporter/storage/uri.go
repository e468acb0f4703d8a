package storage

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// address is a URI taken apart.
type address struct {
	scheme string
	// name is the path or key, unescaped.
	name string
	// url is nil for a plain path.
	url      *url.URL
	user     string
	password string
	options  url.Values
}

var (
	// One letter is a Windows drive, and a colon without a slash may be part of a file's name.
	schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+):(/?)`)
	// A value in a path is one name, whatever it holds.
	oneName = strings.NewReplacer("/", "%2F", `\`, "%5C", "\x00", "%00", "\r", "%0D", "\n", "%0A")
)

// Scheme gives the scheme of a URI in lower case, or "file" for a plain path.
func Scheme(uri string) string {
	if uri == "-" || uri == "/dev/stdout" {
		return "stdout"
	}
	if name := writtenScheme(uri); name != "" {
		return name
	}
	return "file"
}

func writtenScheme(uri string) string {
	match := schemePrefix.FindStringSubmatch(uri)
	if match == nil {
		return ""
	}
	name := strings.ToLower(match[1])
	if match[2] == "" && name != "file" && name != "stdout" {
		return ""
	}
	return name
}

// IsStream reports whether the URI takes any number of files and names none: stdout and POST.
func IsStream(uri string) bool { return schemes[Scheme(uri)].stream }

// Check finds faults in the scheme and shape of a URI whose templates are filled.
func Check(uri string) error {
	if model.LeadingMarker(uri) != "" {
		return nil // its shape is known only when it is sent
	}
	_, err := parse(uri)
	return err
}

func parse(uri string) (address, error) {
	at, err := parseFolder(uri)
	if err == nil && !schemes[at.scheme].stream {
		err = at.checkName()
	}
	return at, err
}

// parseFolder allows a URI that names no file.
func parseFolder(uri string) (address, error) {
	at := address{scheme: Scheme(uri), name: uri}
	kind, known := schemes[at.scheme]
	if !known {
		return at, badURI("%q is no kind of storage; %s", at.scheme, model.Suggest(at.scheme, slices.Sorted(maps.Keys(schemes))))
	}
	if writtenScheme(uri) != "" {
		if err := at.split(uri); err != nil {
			return at, err
		}
	}
	return at, kind.check(at)
}

func (at *address) split(uri string) error {
	// The parser's own errors quote the URI, password and all.
	malformed := badURI(`the URI is malformed; check its port, and in a name or password write %% as %%25, / as %%2F, ? as %%3F and # as %%23`)
	u, err := url.Parse(uri)
	if err != nil || strings.Contains(uri, "#") {
		return malformed
	}
	at.url, at.name, at.user = u, u.Path, u.User.Username()
	at.password, _ = u.User.Password()
	if strings.Contains(at.scheme, "ftp") {
		at.name = fromHome(at.name)
	}
	if u.Opaque != "" {
		at.name, err = url.PathUnescape(u.Opaque)
	}
	if err == nil && !schemes[at.scheme].stream {
		at.options, err = url.ParseQuery(u.RawQuery)
	}
	if err != nil {
		return malformed
	}
	return nil
}

func (at address) checkName() error {
	if strings.ContainsAny(at.name, "\x00\r\n") {
		return badURI("a file's name cannot hold a line break or a zero byte")
	}
	if base := at.name[strings.LastIndex(at.name, "/")+1:]; base == "" || base == "." || base == ".." {
		return badURI("this names a folder; end it with a file's name, such as items.jsonl")
	}
	return nil
}

func (at address) needHost(what string) error {
	if at.url.Hostname() == "" {
		return badURI("the URI names no %s; write %s://%s/PATH", what, at.scheme, strings.ToUpper(what))
	}
	return nil
}

func (at address) onlyOptions(allowed ...string) error {
	for _, key := range slices.Sorted(maps.Keys(at.options)) {
		if !slices.Contains(allowed, key) {
			return badURI("%s: takes no option %q; %s", at.scheme, key, model.Suggest(key, allowed))
		}
	}
	return nil
}

// InURI is the model.Escaper for storage URIs. A value at the very start is taken as it is.
// Any other stays within its part of the URI, and in a path it stays within one name.
func InURI(before, value string) (string, error) {
	if before == "" {
		return value, nil
	}
	plain := writtenScheme(before) == "" && model.LeadingMarker(before) == ""
	if !plain && !inPath(before) {
		return model.EscapeURLPart(value), nil
	}
	if name := before[strings.LastIndex(before, "/")+1:] + value; name == ".." && value != "" {
		return "", fmt.Errorf("%q would lead out of the folder", value)
	}
	if !IsStream(before) {
		value = oneName.Replace(value)
	}
	if plain {
		return value, nil
	}
	return url.PathEscape(value), nil
}

func inPath(before string) bool {
	_, rest, hasHost := strings.Cut(before, "://")
	return !strings.Contains(before, "?") && (!hasHost || strings.Contains(rest, "/"))
}

// resolve reveals the URI's secrets, if they may go to the host that it leads to.
func (t Targets) resolve(uri string) (address, error) {
	if model.FirstMarker(uri) == "" {
		return parse(uri)
	}
	revealed := t.Secrets.FillAddress(uri)
	if unknown := model.FirstMarker(revealed); unknown != "" {
		return address{}, badURI("%s is not set", strings.Trim(unknown, "~"))
	}
	typed, typedErr := parse(uri)
	at, err := parse(revealed)
	switch {
	case err != nil && typedErr != nil && model.LeadingMarker(uri) == "":
		return at, typedErr
	case err != nil:
		// The cause would quote a part of the secret.
		return at, badURI("with its secrets filled in, this is no storage URI; check their values")
	case at.scheme == "file" || at.scheme == "stdout":
		return at, badURI("a secret cannot be part of a file's name")
	case typedErr == nil && typed.url != nil:
		// A bucket's URI does not spell out its host, which a refusal may still name.
		uri += " " + typed.host()
	}
	return at, t.Secrets.Permit(uri, at.host())
}

// host is where the address leads.
func (at address) host() string {
	if host := schemes[at.scheme].host; host != nil {
		return strings.ToLower(host(at))
	}
	return strings.ToLower(at.url.Hostname())
}
