package importer_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition/importer"
)

// lists are ways to write the same two URLs, A and B.
var lists = []string{
	"A\nB", "\ufeff  A \r\n\r\n\u00a0B\u200b\r\n", "A B", "A, B", "A,\nB,\n", "# shops\nA\n# more\nB\nA\n", `"A"` + "\n" + `"B"`,
	"URL\nA\nB", "Shops, March\n\nA\nB\nTotal: 2", "A;;\nB;;\n;;",
	"name,url\nLamp,A\n\"Mug, blue\",B", "url,name\nA,Lamp\nB,Mug", "url,name\nA,Lamp\nB", "A,Table lamp\nB,Mug", "A\tLamp\nB\tMug", "1|A\n2|B",
	"sep=;\nShops;;\n;;\nPreis;Seite;Foto\n1,5;A;a.jpg\n;;\n2,5;B;b.jpg", "Link , Image\nA , https://i.example/a\nB , https://i.example/b",
	"name,url\n\"two\nlines\",A\n12\" pan,B",
	`["A","B"]`, "[\n \"A\",\n \"B\"\n]", "    start_urls = [\n        'A',  # first\n        'B',\n    ]", "  - A\n  - B", "[shops]\nA\nB",
	"\"A\",\n\"B\"", "'A',\n'B',", "A,\nB", "url\nA, B", "url\nA , B", "url\nA;;\nB;;", "<A>\n<B>", "A\u200e\n\u202aB\u202c",
}

var fill = strings.NewReplacer("A", "https://a.example/1", "B", "http://b.example/?p=2").Replace

func TestURLsAsPeopleSaveThem(t *testing.T) {
	for _, list := range lists {
		text := fill(list)
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, source := range []string{text, utf16} {
			if got, _, err := importer.URLs([]byte(source)); err != nil || !slices.Equal(got, []string{fill("A"), fill("B")}) {
				t.Errorf("%q gave %q, %v", list, got, err)
			}
		}
	}
}

func TestURLsThatHoldSeparatorsStayWhole(t *testing.T) {
	for source, want := range map[string]string{
		"A?i=1,2\nB": "A?i=1,2", "url\nA?i=1,2\nB,3": "A?i=1,2", "url,n\n\"A?i=1,2\",x": "A?i=1,2", "url,n\nA;s=1,x\nB;s=2,y": "A;s=1", "url;n\nA,1;x": "A,1",
	} {
		if got, _, err := importer.URLs([]byte(fill(source))); err != nil || got[0] != fill(want) {
			t.Errorf("%q gave %q, %v", source, got, err)
		}
	}
}

func TestURLsNameWhatWasLeftOutOrChanged(t *testing.T) {
	urls, notes, err := importer.URLs([]byte(fill("shops.csv\nA\nhtp://typo.example\nexample.org/sale\nA,\nA;B\nB")))
	want := []string{
		`line 1 is taken as a title or header: "shops.csv"`,
		"commas and semicolons at the end of a line are left out; write %2C or %3B if one is part of a URL", `line 3 is left out: "htp://typo.example" is not a URL`,
		"https:// was put before the URLs that had no scheme", fill("line 5 is left out: it repeats A"),
		"line 6 is taken as one URL; if it holds several, put each on its own line",
	}
	if err != nil || !slices.Equal(notes, want) || !slices.Equal(urls, []string{fill("A"), "https://example.org/sale", fill("A;B"), fill("B")}) {
		t.Errorf("got %q, %q, %v", urls, notes, err)
	}
}

func TestURLsRefuseWhatIsAmbiguous(t *testing.T) {
	for source, want := range map[string]string{
		"": "no URL was found", "name\nlamp": "no URL was found", "http://, 0": "no URL was found", "A\ncaf\xe9": "line 2: this is not UTF-8",
		"PK\x03\x04\x14\x00":       "save the sheet as CSV",
		"A,Lamp\nB,Mug":            "line 1 could be one URL that holds ','",
		"page,image\nA,B\nB,A":     "columns 1 and 2 both hold URLs",
		"A\nB my file.pdf":         "line 2: ",
		"url,n\nA,x\nB,3,y":        "line 3 has more columns",
		"url,n\nA,\"x\nB,y\nA/3,z": "line 2 has a quote that is not closed",
	} {
		if got, _, err := importer.URLs([]byte(fill(source))); !errors.Is(err, model.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q, %v", source, got, err)
		}
	}
}

func FuzzURLs(f *testing.F) {
	for _, list := range lists {
		f.Add(fill(list))
	}
	f.Fuzz(func(t *testing.T, source string) {
		urls, _, err := importer.URLs([]byte(source))
		if err == nil && len(urls) == 0 || err != nil && !errors.Is(err, model.ErrBadInput) {
			t.Fatalf("got %q, %v", urls, err)
		}
		for _, url := range urls {
			if !strings.HasPrefix(strings.ToLower(url), "http") || len(strings.Fields(url)) != 1 {
				t.Fatalf("%q is not a URL", url)
			}
		}
	})
}
