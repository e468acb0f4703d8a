package slim

import "strings"

// tag is what the tree builder and the selectors know of a tag name.
type tag struct {
	name   string
	rule   rule
	traits trait
	// fits are the steps that an element of this name may stand at.
	fits uint64
}

// rule groups the tags that the tree builder treats alike in a page's body.
type rule uint8

const (
	ordinary rule = iota
	block
	paragraph
	heading
	listItem
	formatting
	void
	bareVoid
	headVoid
	rawText
	headRawText
	marker
	table
	tablePart
	foreign
	option
	ruby
	// ownRule tags each have a rule to themselves.
	ownRule
	unmodelled
)

var ruleTags = map[rule]string{
	block: `address article aside blockquote center details dialog dir div dl fieldset figcaption figure
		footer header hgroup listing main menu nav ol pre search section summary ul`,
	paragraph:   "p",
	heading:     "h1 h2 h3 h4 h5 h6",
	listItem:    "li dd dt",
	formatting:  "a b big code em font i nobr s small strike strong tt u",
	void:        "area br embed img keygen wbr",
	bareVoid:    "param source track",
	headVoid:    "base basefont bgsound link meta",
	rawText:     "iframe noembed textarea",
	headRawText: "noframes script style title",
	marker:      "applet marquee object",
	table:       "table",
	tablePart:   "caption col colgroup tbody td tfoot th thead tr",
	foreign:     "math svg",
	option:      "option optgroup",
	ruby:        "rb rp rt rtc",
	ownRule:     "body button form head hr html input select template",
	unmodelled:  "frame frameset image plaintext xmp",
}

// trait is a set of the classes of element that the HTML standard names.
type trait uint16

const (
	special trait = 1 << iota
	boundsScope
	boundsListScope
	boundsButtonScope
	boundsTableScope
	endImplied
	// leavesForeign tags end SVG and MathML. A font does so only with some attributes.
	leavesForeign
	// holdsHTML tags, within SVG or MathML, take HTML again.
	holdsHTML
)

var traitTags = map[trait]string{
	special: `address applet area article aside base basefont bgsound blockquote body br button caption
		center col colgroup dd details dir div dl dt embed fieldset figcaption figure footer form frame
		frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html iframe img input keygen li link listing main
		marquee menu meta nav noembed noframes noscript object ol p param plaintext pre script section
		select source style summary table tbody td template textarea tfoot th thead title tr track ul wbr xmp`,
	boundsScope | boundsListScope | boundsButtonScope: "applet caption html marquee object select table td template th",
	boundsListScope:   "ol ul",
	boundsButtonScope: "button",
	boundsTableScope:  "html table template",
	endImplied:        "dd dt li optgroup option p rb rp rt rtc",
	leavesForeign: `b big blockquote body br center code dd div dl dt em embed font h1 h2 h3 h4 h5 h6 head
		hr i img li listing menu meta nobr ol p pre ruby s small span strike strong sub sup table tt u ul var`,
	holdsHTML: "annotation-xml desc foreignobject mi mn mo ms mtext title",
}

// tagTable covers every name that the tree builder or a step knows, and under "" all others.
func (p *patterns) tagTable() map[string]*tag {
	tags := map[string]*tag{"": {}}
	named := func(name string) *tag {
		if tags[name] == nil {
			tags[name] = &tag{name: name}
		}
		return tags[name]
	}
	for rule, names := range ruleTags {
		for name := range strings.FieldsSeq(names) {
			named(name).rule = rule
		}
	}
	for traits, names := range traitTags {
		for name := range strings.FieldsSeq(names) {
			named(name).traits |= traits
		}
	}
	for i, s := range p.steps {
		named(s.tag).fits |= 1 << i
	}
	for _, t := range tags {
		t.fits |= tags[""].fits
	}
	return tags
}
