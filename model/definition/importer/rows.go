package importer

import (
	"encoding/csv"
	"regexp"
	"strings"
	"unicode"

	"trawl.example/trawl/model/definition"
)

// codeList finds the start of a JSON, YAML or Python list, such as a Scrapy spider's start_urls.
var codeList = regexp.MustCompile(`^\s*(?:(\w+ *= *)?\[|- )`)

// splitCode gives no rows for text that is no such list.
func splitCode(text string) (rows []row) {
	start := codeList.FindStringSubmatch(text)
	if start == nil {
		return nil
	}
	for _, entry := range definition.List(strings.Replace(text, start[1], "", 1)) {
		rows = append(rows, row{line: entry.Line, cells: []string{trim(entry.Text)}})
	}
	return rows
}

func splitLines(text string) (rows []row) {
	number := 0
	for line := range strings.Lines(text) {
		if number++; trim(line) != "" && !strings.HasPrefix(line, "# ") {
			rows = append(rows, row{line: number, cells: []string{trim(strings.TrimRight(line, ",; \t\n"))}})
		}
	}
	return rows
}

func splitCells(text string, separator rune) (rows []row) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	start := int64(0)
	for cells, err := reader.Read(); err == nil; cells, err = reader.Read() {
		typed := text[start:reader.InputOffset()]
		start = reader.InputOffset()
		for i := range cells {
			cells[i] = trim(cells[i])
		}
		if line, _ := reader.FieldPos(0); !strings.HasPrefix(cells[0], "# ") {
			rows = append(rows, row{line, cells, strings.Count(typed, `"`)%2 == 1})
		}
	}
	return rows
}

// trim removes spaces, the quotes around a cell, and the invisible marks that copying leaves behind.
func trim(cell string) string {
	cell = strings.TrimFunc(cell, func(r rune) bool {
		return unicode.In(r, unicode.White_Space, unicode.Cf) || strings.ContainsRune(`"“”`, r)
	})
	// These can also end a URL, so they go only in pairs.
	if len(cell) > 1 && (cell[0] == '\'' && cell[len(cell)-1] == '\'' || cell[0] == '<' && cell[len(cell)-1] == '>') {
		return strings.TrimSpace(cell[1 : len(cell)-1])
	}
	return cell
}
