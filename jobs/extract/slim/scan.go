package slim

import (
	"bytes"
	"math/bits"

	"github.com/tdewolff/parse/v2"
	lexhtml "github.com/tdewolff/parse/v2/html"
	"golang.org/x/net/html"
)

// token is a start or end tag.
type token struct {
	*tag
	// spelled is the name in lower case, which tag lacks when it is an unknown one.
	spelled []byte
	// from and to are where it stands in the page.
	from, to    int
	fits        uint64
	selfClosing bool
}

// scanner splits a page into tokens. The library's lexer reads the attributes, which are the hard
// part. It is steered from tag to tag, because between them it is slow and strays from the standard.
type scanner struct {
	// page is a copy, for the lexer turns names to lower case in place.
	page  []byte
	input *parse.Input
	// inTag is a lexer that has just read a tag's name.
	inTag lexhtml.Lexer
}

func (s *scanner) load(page []byte) {
	// The lexer is primed on a tag after the page, and wants one spare byte.
	const primer = "<p"
	s.page = append(append(append(s.page[:0], page...), primer...), 0)
	s.input = parse.NewInputBytes(s.page[:len(s.page)-1])
	s.seek(len(page))
	s.inTag = *lexhtml.NewLexer(s.input)
	s.inTag.Next()
	s.page = s.page[:len(page)]
}

func (s *scanner) seek(offset int) {
	s.input.Move(offset - s.input.Offset())
	s.input.Skip()
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

var (
	isSpace  = [256]bool{' ': true, '\t': true, '\n': true, '\r': true, '\f': true}
	endsName = [256]bool{' ': true, '\t': true, '\n': true, '\r': true, '\f': true, '/': true, '>': true}
)

// nextMarkup finds the next < that is not text, or the page's end.
func (s *scanner) nextMarkup(at int) int {
	for {
		if at >= len(s.page) || s.page[at] != '<' {
			i := bytes.IndexByte(s.page[at:], '<')
			if i < 0 {
				return len(s.page)
			}
			at += i
		}
		if at+2 >= len(s.page) {
			return len(s.page)
		}
		if c := s.page[at+1]; isLetter(c) || c == '/' || c == '!' || c == '?' {
			return at
		}
		at++
	}
}

// readName reads the tag name at an offset into t, and gives the offset after it.
func (s *scanner) readName(t *token, at int) int {
	end := at
	for end < len(s.page) && !endsName[s.page[end]] {
		end++
	}
	t.spelled = s.page[at:end]
	for _, c := range t.spelled {
		if 'A' <= c && c <= 'Z' {
			t.spelled = parse.ToLower(bytes.Clone(t.spelled))
			break
		}
	}
	return end
}

// skipAttributes moves t past attributes that nobody reads. It is false unless the next > surely
// ends the tag, and no untested step can fit: then the lexer must decide.
func (s *scanner) skipAttributes(t *token, at int, steps []step, untested uint64) bool {
	length := bytes.IndexByte(s.page[at:], '>')
	if length < 0 {
		return false
	}
	attributes := s.page[at : at+length]
	if lastMayOpen(attributes, '"') || bytes.IndexByte(attributes, '\'') >= 0 && lastMayOpen(attributes, '\'') {
		return false
	}
	for left := untested; left != 0; left &= left - 1 {
		if steps[bits.TrailingZeros64(left)].mayBeIn(attributes) {
			return false
		}
	}
	t.to, t.selfClosing = at+length+1, false
	return true
}

// lastMayOpen reports whether the last quote of a kind follows an equals sign, as one that opens a value does.
func lastMayOpen(attributes []byte, quote byte) bool {
	at := bytes.LastIndexByte(attributes, quote) - 1
	for at >= 0 && isSpace[attributes[at]] {
		at--
	}
	return at >= 0 && attributes[at] == '='
}

// readAttributes reads from a tag's name to its end, and adds to t.fits those of the
// untested steps whose attribute it has. It is false for a tag that it cannot be sure of.
func (s *scanner) readAttributes(t *token, at int, steps []step, untested uint64) bool {
	if t.selfClosing = false; at < len(s.page) && s.page[at] == '>' {
		t.to = at + 1
		return true
	}
	s.seek(at)
	lexer := s.inTag
	for {
		kind, _ := lexer.Next()
		if kind != lexhtml.AttributeToken {
			t.to, t.selfClosing = s.input.Offset(), kind == lexhtml.StartTagVoidToken
			return kind != lexhtml.ErrorToken
		}
		name, value := lexer.AttrKey(), lexer.AttrVal()
		// The standard ends a name at a slash, and lets one begin with an equals sign.
		if len(name) == 0 || name[len(name)-1] == '/' && value != nil {
			return false
		}
		if untested != 0 && bytes.IndexByte(name, '/') >= 0 {
			t.fits |= untested
		}
		for left := untested; left != 0; left &= left - 1 {
			if i := bits.TrailingZeros64(left); steps[i].passes(name, value) {
				t.fits |= 1 << i
			}
		}
	}
}

// skipComment gives the end of the comment, doctype or other such markup at an offset.
func (s *scanner) skipComment(at int) int {
	rest, closer := s.page[at:], ">"
	if bytes.HasPrefix(rest, []byte("<!--")) {
		closer = "-->"
	}
	i := bytes.Index(rest[2:], []byte(closer))
	if i < 0 || closer != ">" && bytes.Contains(rest[:i+2], []byte("--!")) {
		return at + tokensLength(rest, 1)
	}
	return at + 2 + i + len(closer)
}

// skipRawText gives the offset of the end tag of a script or the like, or the page's end.
func (s *scanner) skipRawText(t *token) int {
	for at := t.to; ; at++ {
		i := bytes.IndexByte(s.page[at:], '<')
		if i < 0 {
			return len(s.page)
		}
		at += i
		rest := s.page[at+1:]
		if len(rest) > len(t.name)+1 && rest[0] == '/' && parse.EqualFold(rest[1:len(t.name)+1], t.spelled) && endsName[rest[len(t.name)+1]] {
			return at
		}
		if t.name == "script" && bytes.HasPrefix(rest, []byte("!--")) {
			// From here a script may hide its end tag.
			return t.from + tokensLength(s.page[t.from:], 2)
		}
	}
}

// tokensLength asks the parser's own tokenizer, which is exact but slow, how long the first tokens are.
func tokensLength(markup []byte, count int) (length int) {
	tokenizer := html.NewTokenizer(bytes.NewReader(markup))
	for range count {
		tokenizer.Next()
		length += len(tokenizer.Raw())
	}
	return length
}
