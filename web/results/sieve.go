package results

import (
	"bytes"
	"encoding/binary"
	"unicode"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// sieveFor rules out, thousands at a time, items that lack the text which the filter asks for.
// It is nil if the filter asks for none.
func sieveFor(filter model.ItemFilter) store.Sieve {
	text := sought(filter.Text)
	if text == "" && filter.Field != "" && filter.Is == "contains" {
		text = sought(filter.Value)
	}
	if text == "" {
		return nil
	}
	capitals, wanted := wideCapitals(text), blur([]byte(inJSON(text)))
	return func(items []byte) bool {
		for capital, small := range capitals {
			if bytes.Contains(items, []byte(capital)) {
				items = bytes.ReplaceAll(items, []byte(capital), []byte(small))
			}
		}
		return bytes.Contains(blur(items), wanted)
	}
}

// inJSON gives text as it stands within a JSON string.
func inJSON(text string) string {
	quoted := model.AppendJSON(nil, text)
	return string(quoted[1 : len(quoted)-1])
}

// wideCapitals maps the capitals beyond ASCII of the text's letters to those letters.
// Replacing these few is much quicker than lowering every letter.
func wideCapitals(text string) map[string]string {
	capitals := map[string]string{}
	for _, small := range text {
		if small == 'i' {
			capitals["İ"] = "i" // the one capital that SimpleFold does not lead to
		}
		for other := unicode.SimpleFold(small); other != small; other = unicode.SimpleFold(other) {
			if other > unicode.MaxASCII && unicode.ToLower(other) == small {
				capitals[string(other)] = string(small)
			}
		}
	}
	return capitals
}

// blur sets, in every byte, the bit that tells ASCII's small letters from its capitals.
// Other bytes come to look alike too, which only lets more through the sieve.
func blur(data []byte) []byte {
	rest := data
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|0x2020202020202020)
	}
	for i := range rest {
		rest[i] |= 0x20
	}
	return data
}
