package pages

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
)

// ItemTable is some items of a run, as rows.
type ItemTable struct {
	RunID   int64
	Records []model.Record
	// Columns are the fields to show. Without any, all are shown.
	Columns []string
}

// Items is the items tab.
type Items struct {
	ItemTable
	Run    *model.Run
	Filter model.ItemFilter
	// From and Next are the indexes at which this step of the search began and ended.
	From, Next int64
	Paging
}

func (t ItemTable) rows() (rows []model.Object, columns []string) {
	for _, record := range t.Records {
		rows = append(rows, record.Item().Fields)
	}
	if len(t.Columns) > 0 {
		return rows, ui.WithColumns(nil, t.Columns...)
	}
	return rows, ui.Columns(rows)
}

// fields lists all that can be filtered on or shown.
func (v Items) fields() []string {
	_, names := ItemTable{Records: v.Records}.rows()
	for _, field := range v.Run.Report.Fields {
		if field.Name != model.WholeItem {
			names = ui.WithColumns(names, field.Name)
		}
	}
	return ui.WithColumns(names, v.Columns...)
}

func (v Items) filtered() bool {
	return v.Filter.Text != "" || v.Filter.Type != "" || v.Filter.Field != ""
}

func (t ItemTable) mixed() bool {
	return slices.ContainsFunc(t.Records, func(r model.Record) bool { return r.Type != t.Records[0].Type })
}

func isNumber(value any) bool {
	_, is := value.(json.Number)
	return is
}

// numeric reports whether a column holds numbers and nothing else.
func numeric(rows []model.Object, column string) bool {
	found := false
	for _, row := range rows {
		if value := row.Get(column); isNumber(value) {
			found = true
		} else if value != nil {
			return false
		}
	}
	return found
}

func indented(text string) string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(text), "", "  "); err != nil {
		return text
	}
	return out.String()
}

var comparisonWords = map[string]string{
	"contains": "contains", "equal": "is", "unequal": "is not", "below": "is less than",
	"above": "is more than", "empty": "is empty", "filled": "is filled",
}

// ownFiles finds, at any depth of a value, the paths of downloads that Trawl's own storage holds.
// One that went to the spider's own folder or bucket is named after its sum.
func ownFiles(value any) (paths []string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			paths = append(paths, ownFiles(element)...)
		}
	case model.Object:
		if path, sum := model.Text(value.Get("path")), model.Text(value.Get("sha256")); path != "" && !strings.HasPrefix(path, sum) {
			return []string{path}
		}
		for _, member := range value {
			paths = append(paths, ownFiles(member.Value)...)
		}
	}
	return paths
}
