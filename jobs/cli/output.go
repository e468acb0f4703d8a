package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// say writes a message for the user.
func (c *call) say(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintln(c.console, strings.TrimRight(harmless(line), " "))
	}
}

// harmless leaves nothing in a line of scraped text that a terminal would obey.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// print puts a command's answer on standard output, unless there was an error.
func (c *call) print(answer string, err error) error {
	if err == nil {
		_, err = fmt.Fprintln(c.Stdout, answer)
	}
	return err
}

// printTable prints the rows that a query gave, unless it failed. Tabs separate the cells.
func printTable[Row any](w io.Writer, rows []Row, err error, head string, cells func(Row) string) error {
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, head)
	for _, row := range rows {
		fmt.Fprintln(table, cells(row))
	}
	return table.Flush()
}
