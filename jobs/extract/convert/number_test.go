package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"pgregory.net/rapid"
)

func TestNumbers(t *testing.T) {
	for want, texts := range map[json.Number][]string{
		"1234.5":   {"$1,234.50", "1.234,50 €", "1 234,5", "1\u202f234,50\u00a0zł", "CHF 1'234.50", "USD1234.5", "Price: 1234.50.", "１２３４.５", "1.2345e3"},
		"12.5":     {"$12.50", "12,5 %", "Price - $12.50", "A4 paper, 12.50", "12.5 m2", "12.5m2", "Rs.12.5", "012.500000", "from 12.50 (incl. VAT)"},
		"-12.5":    {"-12.5", "−12,5", "-$12.50", "$-12.50", "($12.50)", "$(12.50)", "(12.50)", "(12,50 €)", "12.50-", "Change: -12.5%", "- 12,50 €"},
		"12":       {"12,-", "12,– €", "In stock (12 available)", "SKU-12", "No.12", "x12", "12 kg", "12 m", "+12", "Reviews (12)"},
		"1200":     {"1.2k", "1,2K views", "$1,200", "€ 1.200,-", "1 200"},
		"1500000":  {"$1.5m", "1.5M", "1,5 Mio. €", "1.5 million", "1,500,000", "1.500.000", "15,00,000"},
		"0.5":      {".5", "$.50", "0,500"},
		"0":        {"-0.00"},
		"1234.567": {"1234.567", "1,234.567"},

		"12345678901234567890.123456789": {"12,345,678,901,234,567,890.123456789"},
	} {
		for _, text := range texts {
			if got, err := (Locale{}).Number(text); got != want || err != nil {
				t.Errorf("%q = %s, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestNumbersAreNeverGuessed(t *testing.T) {
	for want, texts := range map[error][]string{
		errAmbiguousNumber: {"1.234", "1,234", "1.234 €", "R$ 1,234"},
		errSeveralNumbers:  {"10-20", "was $20, now $15", "4.5 out of 5", "1/2", "19€99", "2026-03-04", "3x4", "1h30", "12 34"},
		errBadGrouping:     {"1.2.3", "1,2,3", "04.03.2026", "2019 100", "192.168.100.1"},
		errNoNumber:        {"", "free", "-"},
		errBrackets:        {"(12)"},
		errMagnitude:       {"1.2m", "$5 t-shirt", "1m80"},
		errFraction:        {"1½"},
		errHugeExponent:    {"1e999999"},
		errTooLong:         {strings.Repeat("1", maxText+1)},
	} {
		for _, text := range texts {
			if got, err := (Locale{}).Number(text); !errors.Is(err, want) {
				t.Errorf("%.30q = %s, %v; want the error %q", text, got, err, want)
			}
		}
	}
}

func TestLocaleSettlesOnlyWhatIsAmbiguous(t *testing.T) {
	for _, c := range [][3]string{
		{"de", "1.234", "1234"}, {"de", "1,234", "1.234"}, {"en", "1.234", "1.234"}, {"en", "1,234", "1234"},
		{"de-CH", "1.234", "1.234"}, {"es-MX", "1,234", "1234"}, {"de", "12.50", "12.5"}, {"en", "1.234,5", "1234.5"},
	} {
		if got, err := NewLocale("", c[0], nil).Number(c[1]); string(got) != c[2] || err != nil {
			t.Errorf("%v gave %s, %v", c, got, err)
		}
	}
}

func TestIntegers(t *testing.T) {
	for text, want := range map[string]json.Number{"1,234 reviews": "1234", "1.234": "1234", "12.00": "12", "1.2k": "1200", "12.5": "", "1.000": ""} {
		if got, err := (Locale{}).Integer(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q = %s, %v; want %q", text, got, err, want)
		}
	}
	if got, err := Whole("1.234"); err == nil {
		t.Errorf("the JSON number 1.234 became the integer %s", got)
	}
}

func TestBooleans(t *testing.T) {
	for text, want := range map[string]bool{"Yes": true, "TRUE": true, "1": true, "no": false, "Nein.": false} {
		if got, err := Boolean(text); got != want || err != nil {
			t.Errorf("%q = %v, %v", text, got, err)
		}
	}
	if _, err := Boolean("maybe"); err == nil {
		t.Error("maybe was read as a boolean")
	}
}

func TestWrittenNumbersReadBack(t *testing.T) {
	tags := []string{"en", "en-IN", "de", "de-CH", "fr", "es", "es-MX", "it", "pt-BR", "nl", "pl", "sv", "ru", "ja", "tr"}
	rapid.Check(t, func(t *rapid.T) {
		tag, places := rapid.SampledFrom(tags).Draw(t, "tag"), rapid.IntRange(0, 4).Draw(t, "places")
		value, format := float64(rapid.Int64Range(-1e13, 1e13).Draw(t, "value"))/1e4, fmt.Sprintf("%%.%df", places)
		text := message.NewPrinter(language.MustParse(tag)).Sprintf(format, value)
		got, err := NewLocale(tag, "", nil).Number(text)
		gotFloat, _ := got.Float64()
		if want, _ := json.Number(fmt.Sprintf(format, value)).Float64(); err != nil || gotFloat != want {
			t.Fatalf("%q in %s = %s, %v", text, tag, got, err)
		}
	})
}

func FuzzNumber(f *testing.F) {
	for _, text := range []string{"($1,234.50)", "1 234,5 Mio. €", "-1.5e-3", "A4 .5k"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		english := NewLocale("en", "", nil)
		number, err := english.Number(text)
		if err != nil || len(number) > maxText {
			return
		}
		if again, err := english.Number(string(number)); !json.Valid([]byte(number)) || again != number {
			t.Fatalf("%q gave %s, which reads back as %s, %v", text, number, again, err)
		}
	})
}
