package convert

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	errBrackets  = errors.New("is ambiguous: its brackets may mean a negative; pick the number with regex, or rewrite it with replace")
	errMagnitude = errors.New("is ambiguous: what follows the number may be a unit or a multiple; rewrite it with replace")
	errFraction  = errors.New("holds a fraction; rewrite it with replace")
)

// figure is a number as written, with the text on either side.
type figure struct{ before, digits, exponent, after string }

// findFigure passes over digits that end a word, as in m2 or A4, if another number stands alone.
func findFigure(text string) (figure, error) {
	var found figure
	var alone, inWords int
	for at := 0; at < len(text); at++ {
		if !isDigit(text, at) {
			continue
		}
		f := figureAt(text, at)
		if !endsInLetter(f.before) || f.hasCurrency() && currencyBefore(f.before) {
			found, alone = f, alone+1
		} else if inWords++; alone == 0 {
			found = f
		}
		at = len(text) - len(f.after) - 1
	}
	switch {
	case strings.ContainsAny(text, "¼½¾⅓⅔⅛⅜⅝⅞"):
		return found, errFraction
	case alone+inWords == 0:
		return found, errNoNumber
	case alone > 1, alone == 0 && inWords > 1, alone == 1 && inWords > 0 && startsWithTimes(found.after):
		return found, errSeveralNumbers
	}
	return found, nil
}

// startsWithTimes spots the first half of 3x4, 1h30 or 5k2.
func startsWithTimes(after string) bool {
	return isDigit(after, 1) && after[0] != 'm' && after[0] != ' '
}

func figureAt(text string, start int) figure {
	end := start
	for end < len(text) && (isDigit(text, end) || continuesFigure(text, start, end)) {
		end++
	}
	if start > 0 && text[start-1] == '.' && !endsInLetter(text[:start-1]) && !strings.HasSuffix(text[:start-1], ".") {
		start--
	}
	f := figure{before: text[:start], digits: text[start:end], after: text[end:]}
	if strings.HasPrefix(f.after, "e") || strings.HasPrefix(f.after, "E") {
		unsigned := strings.TrimPrefix(strings.TrimPrefix(f.after[1:], "-"), "+")
		if rest := strings.TrimLeft(unsigned, "0123456789"); rest != unsigned {
			f.exponent, f.after = f.after[1:len(f.after)-len(rest)], rest
		}
	}
	return f
}

func continuesFigure(text string, start, at int) bool {
	if text[at] == ' ' || text[at] == '\'' {
		threeDigits := isDigit(text, at+1) && isDigit(text, at+2) && isDigit(text, at+3) && !isDigit(text, at+4)
		return threeDigits && !endsInLetter(text[:start])
	}
	return (text[at] == '.' || text[at] == ',') && isDigit(text, at+1)
}

func isDigit(text string, at int) bool { return at < len(text) && '0' <= text[at] && text[at] <= '9' }

func endsInLetter(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(text)
	return unicode.Is(unicode.Latin, r)
}

const currencyCodes = "USD EUR GBP CHF JPY CNY INR CAD AUD NZD SEK NOK DKK PLN CZK HUF BRL MXN Rs kr zł"

func isCurrencySign(r rune) bool { return unicode.Is(unicode.Sc, r) }

func currencyBefore(text string) bool { return trimCurrency(text) != strings.TrimRight(text, " ") }

// trimCurrency takes $, US$ or EUR, and the space after it, off the end of text.
func trimCurrency(text string) string {
	text = strings.TrimRight(text, " ")
	if rest := strings.TrimRightFunc(text, isCurrencySign); rest != text {
		return strings.TrimRightFunc(rest, unicode.IsUpper)
	}
	if rest := strings.TrimRightFunc(text, unicode.IsLetter); rest != text && among(currencyCodes, text[len(rest):]) {
		return rest
	}
	return text
}

func (f figure) hasCurrency() bool {
	return currencyBefore(strings.TrimRight(f.before, "(-")) || strings.ContainsFunc(f.after, isCurrencySign) || among(currencyCodes, f.nextWord())
}

func (f figure) nextWord() string {
	after := strings.TrimPrefix(f.after, " ")
	return after[:len(after)-len(strings.TrimLeftFunc(after, unicode.IsLetter))]
}

// impliedMark is the decimal mark that the text itself gives away, if any.
// A count has no decimals, and nobody writes $1,234 for a dollar and a bit.
func (f figure) impliedMark(count bool) byte {
	switch comma := strings.Contains(f.digits, ","); {
	case comma && (count || strings.ContainsAny(f.before, "$£¥₹") && !strings.Contains(f.before, "R$") || strings.Contains(f.before+f.after, "USD")):
		return '.'
	case count && !strings.HasSuffix(f.digits, ".000"):
		return ','
	}
	return 0
}

// power is the power of ten that an exponent, or a word such as k or million, asks for.
func (f figure) power() (int, error) {
	if f.exponent != "" {
		if len(f.exponent) > len("+308") || max(atoi(f.exponent), -atoi(f.exponent)) > 400 {
			return 0, errHugeExponent
		}
		return atoi(f.exponent), nil
	}
	word := f.nextWord()
	switch lower := strings.ToLower(word); lower {
	case "k", "m", "b", "t":
		return f.powerOfLetter(word, 3+3*strings.Index("kmbt", lower))
	case "mil", "billón", "billionen", "bio":
		return 0, errMagnitude
	default:
		return multiples[lower], nil
	}
}

// powerOfLetter tells $5m and 1.2k from 5 m, and gives up on 5m and $5 t-shirt.
func (f figure) powerOfLetter(letter string, power int) (int, error) {
	gap, rest, _ := strings.Cut(f.after, letter)
	attached, last := gap == "", trimCurrency(rest) == ""
	switch {
	case strings.HasPrefix(rest, "2") || strings.HasPrefix(rest, "²"):
		return 0, nil
	case (f.hasCurrency() || letter == "k") && (attached || last), attached && strings.Contains("KMB", letter):
		return power, nil
	case f.hasCurrency(), strings.Contains("kKM", letter), attached && letter == "m":
		return 0, errMagnitude
	}
	return 0, nil
}

var multiples = map[string]int{
	"thousand": 3, "tsd": 3, "tausend": 3, "tys": 3, "тыс": 3, "千": 3, "万": 4, "萬": 4, "만": 4, "lakh": 5, "lakhs": 5,
	"million": 6, "millions": 6, "millionen": 6, "millones": 6, "millón": 6, "milioni": 6, "milione": 6, "milhões": 6,
	"milhão": 6, "miljoen": 6, "mio": 6, "mln": 6, "mn": 6, "млн": 6, "crore": 7, "億": 8, "亿": 8, "万円": 4, "億円": 8, "万元": 4,
	"billion": 9, "bn": 9, "mrd": 9, "mld": 9, "milliard": 9, "milliards": 9, "milliarde": 9, "milliarden": 9, "млрд": 9, "trillion": 12,
}

// negative reads a minus sign, or the brackets of accounts. A hyphen or a dash after a word is neither.
func (f figure) negative(fraction string) (bool, error) {
	if f.before == "" && f.after == "" {
		return false, nil
	}
	if f.bracketed() {
		if f.hasCurrency() || len(fraction) == 2 {
			return true, nil
		}
		return false, errBrackets
	}
	if rest, signed := strings.CutSuffix(f.before, "-"); signed {
		return !endsInLetter(rest) || currencyBefore(rest), nil
	}
	lead := trimCurrency(f.before)
	if rest, signed := strings.CutSuffix(lead, "-"); signed && currencyBefore(f.before) {
		return !endsInLetter(rest), nil
	}
	return strings.TrimSpace(lead) == "-" || f.after == "-" && fraction != "", nil
}

// bracketed reports whether brackets hold the number, with at most a currency or % beside it.
func (f figure) bracketed() bool {
	before := strings.TrimSpace(trimCurrency(f.before))
	inside, outside, closed := strings.Cut(f.after, ")")
	return closed && strings.HasSuffix(before, "(") && trimCurrency(before[:len(before)-1]) == "" &&
		strings.Trim(trimCurrency(inside)+trimCurrency(outside), " %") == ""
}
