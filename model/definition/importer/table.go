package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const maxColumns = 1000

type row struct {
	line  int
	cells []string
	// unclosed says that the row's quotes do not pair up.
	unclosed bool
}

func (r row) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r row) hasURL() bool { return slices.ContainsFunc(r.cells, isURL) }

// table is the rows from the first that has a URL. A plain list is a table of one column.
type table struct {
	// header is the row before them, if any.
	header row
	rows   []row
	notes  notes
}

func newTable(rows []row) table {
	rows = slices.DeleteFunc(rows, func(r row) bool { return strings.Join(r.cells, "") == "" })
	first := slices.IndexFunc(rows, row.hasURL)
	if first < 0 {
		return table{}
	}
	t := table{rows: rows[first:]}
	for _, r := range rows[:first] {
		if t.header = r; !slices.ContainsFunc(r.cells, urlHeading.MatchString) {
			t.notes.add("line %d is taken as a title or header: %.60q", r.line, strings.TrimSpace(strings.Join(r.cells, " ")))
		}
	}
	return t
}

var urlHeading = regexp.MustCompile(`(?i)^((start|page|web)[ _-]?)?(url|link|address|site|loc|href)s?$`)

var lastSeparator = regexp.MustCompile(`(?m)[,;][ \t]*$`)

// readTable finds the separator. Commas, semicolons and bars can also be part of a URL,
// so one counts only where a header or the rows themselves show that it separates.
func readTable(text string) (table, error) {
	if rows := splitCode(text); rows != nil {
		return newTable(rows), nil
	}
	list := newTable(splitLines(text))
	if lastSeparator.MatchString(text) {
		list.notes.add("commas and semicolons at the end of a line are left out; write %%2C or %%3B if one is part of a URL")
	}
	if urlHeading.MatchString(list.header.cell(0)) && !slices.ContainsFunc(list.rows, func(r row) bool { return strings.Contains(r.cell(0), "\t") }) {
		return list, nil
	}
	var headless []table
	var doubt error
	for _, separator := range "\t;|," {
		if !strings.ContainsRune(text, separator) {
			continue
		}
		switch t := newTable(splitCells(text, separator)); {
		case !t.isSeparated():
		case len(t.header.cells) > 1 && len(t.header.cells) >= len(t.rows[0].cells):
			return t, cmp.Or(t.checkQuotes(), t.checkWidth(separator, len(t.header.cells)))
		case separator == '\t' || slices.ContainsFunc(t.rows, row.cannotBeOneURL) || t.onlyFirstCellsAreFilled():
			headless = append(headless, t)
		case !slices.ContainsFunc(t.rows, func(r row) bool { return len(r.cells) == 1 }):
			doubt = refuse("line %d could be one URL that holds %q, or several columns; add a first line that names the columns, "+
				"such as url or url%cname", t.rows[0].line, separator, separator)
		}
	}
	if len(headless) > 0 {
		return headless[0], headless[0].checkQuotes()
	}
	return list, doubt
}

// isSeparated reports whether most rows with a URL have several cells.
func (t table) isSeparated() bool {
	balance := 0
	for _, r := range t.rows {
		switch {
		case !r.hasURL():
		case len(r.cells) > 1:
			balance++
		default:
			balance--
		}
	}
	return balance > 0 || balance == 0 && len(t.rows) > 0 && len(t.header.cells) > 1
}

func (r row) cannotBeOneURL() bool {
	return len(r.cells) > 1 && r.hasURL() && (!isURL(r.cells[0]) || slices.ContainsFunc(r.cells[1:], func(cell string) bool {
		return hasScheme(cell) || strings.Contains(cell, " ")
	}))
}

func (t table) onlyFirstCellsAreFilled() bool {
	return !slices.ContainsFunc(t.rows, func(r row) bool { return strings.Join(r.cells[1:], "") != "" })
}

func (t table) checkWidth(separator rune, width int) error {
	for _, r := range t.rows {
		if r.hasURL() && len(r.cells) > width && strings.Join(r.cells[width:], "") != "" {
			return refuse("line %d has more columns than the header; put quotes around a cell that holds %q", r.line, separator)
		}
	}
	return nil
}

// checkQuotes finds a quote that was never closed, and so took the next rows into its cell.
func (t table) checkQuotes() error {
	for _, r := range t.rows {
		for _, cell := range r.cells {
			if _, rest, _ := strings.Cut(cell, "\n"); strings.Contains(rest, "://") && r.unclosed {
				return refuse("line %d has a quote that is not closed; close it or remove it", r.line)
			}
		}
	}
	return nil
}

// urlColumns finds the one column of URLs. A single line may have several.
func (t table) urlColumns() ([]int, error) {
	columns := t.columnsWhere(hasScheme)
	headed := slices.DeleteFunc(t.columnsWhere(isURL), func(column int) bool { return !urlHeading.MatchString(t.header.cell(column)) })
	if len(columns) == 0 {
		columns = t.columnsWhere(isURL)
	}
	switch {
	case len(headed) == 1:
		return headed, nil
	case len(columns) == 0:
		return nil, errNoURL
	case len(columns) == 1, len(t.rows) == 1 && len(t.header.cells) < 2:
		return columns, nil
	}
	return nil, refuse("columns %d and %d both hold URLs; give the header url to the one to crawl, and to no other", columns[0]+1, columns[1]+1)
}

func (t table) columnsWhere(holds func(cell string) bool) (columns []int) {
	var found [maxColumns]bool
	for _, r := range t.rows {
		for column, cell := range r.cells[:min(len(r.cells), maxColumns)] {
			if !found[column] && holds(cell) {
				found[column], columns = true, append(columns, column)
			}
		}
	}
	slices.Sort(columns)
	return columns
}
