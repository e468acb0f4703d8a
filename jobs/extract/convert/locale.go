// Package convert reads numbers, booleans and dates from text as people write them.
// It never guesses: text with two readings is an error. An error's words are the same
// for every text with the same fault, so that they can be counted.
package convert

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Locale settles what the text alone cannot. The zero Locale settles nothing, in UTC.
type Locale struct {
	// decimal is '.', ',' or 0 when unknown.
	decimal byte
	order   dateOrder
	zone    *time.Location
}

type dateOrder int

const (
	unknownOrder dateOrder = iota
	dayFirst
	monthFirst
	yearFirst
)

// After CLDR. Most of the world writes a decimal comma and the day first.
const (
	pointLanguages     = "am bn cy en fil ga gu he hi ja km kn ko ml mr ms mt my ne pa si sw ta te th tl ur zh ar"
	commaLanguages     = "af az be bg bs ca cs da de el es et eu fi fo fr gl hr hu hy id is it ka kk lb lt lv mk nb nl nn no pl pt ro ru sk sl sq sr sv tr uk uz vi"
	pointRegions       = "ch li mx us pr do gt hn ni pa pe sv 419"
	yearFirstLanguages = "ja zh ko hu lt"
	monthFirstRegions  = "us ph pr"
	usZones            = "New_York Chicago Denver Los_Angeles Phoenix Detroit Anchorage Honolulu Boise Indianapolis Louisville Eastern Central Mountain Pacific"
)

func among(list, word string) bool {
	for entry := range strings.SplitSeq(list, " ") {
		if entry == word {
			return true
		}
	}
	return false
}

// NewLocale reads a language tag such as de, en-GB or pt_BR: the one that the user chose,
// or else the one that the page declares. Zone is for times that name none.
func NewLocale(chosen, declared string, zone *time.Location) Locale {
	locale := Locale{zone: zone}
	parts := strings.FieldsFunc(strings.ToLower(cmp.Or(chosen, declared)), func(r rune) bool { return strings.ContainsRune("-_. ", r) })
	if len(parts) == 0 {
		return locale
	}
	language, region := parts[0], ""
	if i := slices.IndexFunc(parts[1:], func(part string) bool { return len(part) == 2 || part == "419" }); i >= 0 {
		region = parts[i+1]
	}
	switch {
	case among(pointLanguages, language), among(commaLanguages, language) && among(pointRegions, region):
		locale.decimal = '.'
	case among(commaLanguages, language):
		locale.decimal = ','
	default:
		return locale
	}
	locale.order = orderOf(language, region, locale.location())
	if locale.order == unknownOrder && strings.EqualFold(chosen, "en") {
		locale.order = monthFirst
	}
	return locale
}

func orderOf(language, region string, zone *time.Location) dateOrder {
	switch {
	case among(yearFirstLanguages, language):
		return yearFirst
	case language == "en" && region == "":
		return englishOrder(zone)
	case region == "ca" && language == "en", region == "us" && language != "en":
		return unknownOrder
	case among(monthFirstRegions, region):
		return monthFirst
	}
	return dayFirst
}

// englishOrder asks the spider's time zone, since plain "en" is on American and British pages alike.
func englishOrder(zone *time.Location) dateOrder {
	name := zone.String()
	continent, _, _ := strings.Cut(name, "/")
	switch {
	case among(usZones, name[strings.LastIndexByte(name, '/')+1:]) && continent != "Canada":
		return monthFirst
	case among("Europe Australia Africa", continent):
		return dayFirst
	}
	return unknownOrder
}

func (l Locale) location() *time.Location {
	if l.zone == nil {
		return time.UTC
	}
	return l.zone
}
