package propose

import (
	"regexp"
	"slices"

	"trawl.example/trawl/model"
)

var (
	price = regexp.MustCompile(`^([$€£¥₹] ?[\d.,' ]+|[\d.,' ]+ ?([$€£¥₹]|EUR|USD|GBP|CHF|kr|zł))$`)
	// A leading zero or a long run of digits makes a code, which stays text.
	amount  = regexp.MustCompile(`^-?(0|[1-9]\d{0,8})([.,]\d+)*$`)
	hasTime = regexp.MustCompile(`(?i)\d:\d\d|\d ?[ap]\.?m\b`)
	word    = regexp.MustCompile(`\pL{3,}`)
)

func share(texts []string, holds func(string) bool) float64 {
	return float64(len(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !holds(text) }))) / float64(max(len(texts), 1))
}

func (p *page) isDate(text string) bool {
	_, err := p.Locale.Date(text, "")
	return err == nil && !amount.MatchString(text)
}

// typeOf gives a type only if every text converts, for one that does not would become null.
func (p *page) typeOf(texts []string) string {
	isNumber := func(text string) bool {
		_, err := p.Locale.Number(text)
		return err == nil && (price.MatchString(text) || amount.MatchString(text))
	}
	isMoment := func(text string) bool {
		_, err := p.Locale.DateTime(text, "")
		return err == nil && hasTime.MatchString(text)
	}
	switch {
	case share(texts, isNumber) == 1:
		return "number"
	case share(texts, isMoment) == 1:
		return "datetime"
	case share(texts, p.isDate) == 1:
		return "date"
	}
	return ""
}

// addText adds a field with the type that its texts have. A sentence that holds a date gives both.
func (p *page) addText(d *draft, field model.Field, texts []string) {
	if len(texts) == 0 {
		return
	}
	kind := p.typeOf(texts)
	wordy := share(texts, func(text string) bool { return len(word.FindAllString(text, 4)) > 2 }) > 0.2
	switch {
	case kind == "number" && share(texts, price.MatchString) > 0.5 && (field.Name == "" || field.Name == "title"):
		field.Name, field.Type = "price", kind
	case kind == "number":
		field.Type = kind
	case kind != "" && !wordy:
		if field.Type = kind; field.Name == "" || field.Name == "title" || d.has(field.Name) {
			field.Name = "date"
		}
	}
	d.add(field)
	dated := slices.ContainsFunc(*d, func(f model.Field) bool { return f.Type == "date" || f.Type == "datetime" })
	if !dated && kind != "number" && share(texts, p.isDate) >= 0.7 {
		if last := &(*d)[len(*d)-1]; last.Name == "date" {
			last.Name = "date_text"
		}
		field.Name, field.Type = "date", "date"
		if kind != "" {
			field.Type = kind
		}
		d.add(field)
	}
}
