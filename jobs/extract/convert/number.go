package convert

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxText is the longest text that is searched for a number or a date.
const maxText = 10_000

var (
	errTooLong         = errors.New("is too long to be one number or date; pick it out with regex")
	errNoNumber        = errors.New("holds no number")
	errSeveralNumbers  = errors.New("holds more than one number; pick one with regex")
	errBadGrouping     = errors.New("has separators that fit no way of writing a number")
	errAmbiguousNumber = errors.New("is ambiguous: its separator may mark thousands or decimals; set locale")
	errNotWhole        = errors.New("is not a whole number")
	errHugeExponent    = errors.New("has an exponent too large to write out")
)

// Number reads the one number in text, such as $1,234.50, 1.234,50 € or 1.2k. It loses no digit.
func (l Locale) Number(text string) (json.Number, error) { return l.number(text, false) }

// Integer is Number for whole numbers. It never rounds.
func (l Locale) Integer(text string) (json.Number, error) {
	number, err := l.number(text, true)
	if strings.Contains(string(number), ".") {
		return "", errNotWhole
	}
	return number, err
}

// Whole checks that a JSON number is an integer, and writes it as one.
func Whole(number json.Number) (json.Number, error) {
	return Locale{decimal: '.'}.Integer(string(number))
}

func (l Locale) number(text string, integer bool) (json.Number, error) {
	if len(text) > maxText {
		return "", errTooLong
	}
	f, err := findFigure(strings.TrimSpace(strings.Map(plainRune, text)))
	if err != nil {
		return "", err
	}
	power, err := f.power()
	if err != nil {
		return "", err
	}
	mark := l.decimal
	if strings.HasPrefix(f.after, ",-") {
		mark = ','
	} else if mark == 0 {
		mark = f.impliedMark(integer && power == 0)
	}
	whole, fraction, err := splitFigure(f.digits, mark)
	if err != nil {
		return "", err
	}
	negative, err := f.negative(fraction)
	if err != nil {
		return "", err
	}
	return writeNumber(negative, whole, fraction, power), nil
}

// plainRune folds the digits, spaces and dashes of other scripts and of typesetters to ASCII.
func plainRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf && r >= ' ':
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Cf, r):
		return -1
	case unicode.Is(unicode.Pd, r), r == '−':
		return '-'
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case r == '’', r == '٬':
		return '\''
	case r == '٫':
		return '.'
	}
	for _, zero := range "٠۰०০๐" {
		if zero <= r && r <= zero+9 {
			return r - zero + '0'
		}
	}
	return r
}

// splitFigure finds the decimal mark in digits, and checks the grouping before it.
// Only where one separator has three digits after it does the usual mark decide.
func splitFigure(digits string, usual byte) (whole, fraction string, err error) {
	last := strings.LastIndexAny(digits, ".,")
	if last < 0 || strings.IndexByte(digits, digits[last]) < last {
		whole, err = ungroup(digits)
		return whole, "", err
	}
	whole, fraction = digits[:last], digits[last+1:]
	if len(fraction) == 3 && len(whole) > 0 && len(whole) <= 3 && whole[0] != '0' && digits[last] != usual {
		if usual == 0 {
			return "", "", errAmbiguousNumber
		}
		return whole + fraction, "", nil
	}
	if strings.ContainsAny(fraction, separators) {
		return "", "", errBadGrouping
	}
	whole, err = ungroup(whole)
	return whole, fraction, err
}

const separators = "., '"

// ungroup takes groups of three, or India's groups of two before the last.
func ungroup(digits string) (string, error) {
	i := strings.IndexAny(digits, separators)
	if i < 0 {
		return digits, nil
	}
	groups := strings.Split(digits, digits[i:i+1])
	if i == 0 || i > 3 || digits[0] == '0' || len(groups[len(groups)-1]) != 3 {
		return "", errBadGrouping
	}
	for _, group := range groups[1:] {
		indian := len(group) == 2 && digits[i] == ','
		if len(group) != 3 && !indian || strings.ContainsAny(group, separators) {
			return "", errBadGrouping
		}
	}
	return strings.Join(groups, ""), nil
}

// writeNumber moves the point by power places, and drops the zeros that say nothing.
func writeNumber(negative bool, whole, fraction string, power int) json.Number {
	if power != 0 {
		zeros := strings.Repeat("0", max(power, -power))
		digits, point := zeros+whole+fraction+zeros, len(zeros)+len(whole)+power
		whole, fraction = digits[:point], digits[point:]
	}
	text := cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		text += "." + fraction
	}
	if negative && text != "0" {
		text = "-" + text
	}
	return json.Number(text)
}

// atoi reads digits that are known to be few.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
