package extract

import (
	"crypto/sha256"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"strings"

	"golang.org/x/text/encoding"

	"trawl.example/trawl/model"
)

const urlEncodedType = "application/x-www-form-urlencoded"

// entries are the names and values that a form sends, in order.
type entries []entry

type entry struct {
	name, value string
	// upload marks a file input, which a browser sends empty when no file is chosen.
	upload bool
}

// entriesOf repeats a name for each value of a list, and leaves out a null.
func entriesOf(values model.Object) (all entries) {
	for _, member := range values {
		list, isList := member.Value.([]any)
		if !isList {
			list = []any{member.Value}
		}
		for _, value := range list {
			if value != nil {
				all = append(all, entry{name: member.Name, value: model.Text(value)})
			}
		}
	}
	return all
}

var crlf = strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n")

// urlEncoded writes the entries in an encoding. A nil one is UTF-8.
func (all entries) urlEncoded(enc encoding.Encoding) string {
	escape := func(text string) string {
		if text = crlf.Replace(text); enc != nil {
			// The encoders of web pages write a character that they lack as &#N;, and never fail.
			text, _ = enc.NewEncoder().String(text)
		}
		return url.QueryEscape(text)
	}
	pairs := make([]string, len(all))
	for i, e := range all {
		pairs[i] = escape(e.name) + "=" + escape(e.value)
	}
	return strings.Join(pairs, "&")
}

// multipart is always UTF-8, because a stored request is text. Its boundary comes from the
// entries, so that the same form is the same request when duplicates are looked for.
func (all entries) multipart() (contentType, body string) {
	var out strings.Builder
	w := multipart.NewWriter(&out)
	sum := sha256.Sum256([]byte(all.urlEncoded(nil)))
	// Neither a boundary of letters and digits nor a write to memory can fail.
	_ = w.SetBoundary(fmt.Sprintf("trawl%x", sum[:16]))
	for _, e := range all {
		if e.upload {
			_, _ = w.CreatePart(textproto.MIMEHeader{
				"Content-Disposition": {multipart.FileContentDisposition(e.name, "")},
				"Content-Type":        {"application/octet-stream"},
			})
		} else {
			_ = w.WriteField(e.name, crlf.Replace(e.value))
		}
	}
	_ = w.Close()
	return w.FormDataContentType(), out.String()
}
