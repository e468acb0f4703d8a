package form

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.starlark.net/syntax"

	"trawl.example/trawl/jobs/extract"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	"trawl.example/trawl/templates/editor"
)

// operator is a choice of the filter builder. Its layout takes the field, then the value.
type operator struct{ label, layout string }

var operators = []operator{
	{"is", "%s == %s"}, {"is not", "%s != %s"},
	{"is below", "%s < %s"}, {"is at most", "%s <= %s"}, {"is above", "%s > %s"}, {"is at least", "%s >= %s"},
	{"contains", `%[2]s in (%[1]s or "")`}, {"lacks", `%[2]s not in (%[1]s or "")`},
	{"is filled", `%[1]s not in (None, "", [])`}, {"is empty", `%[1]s in (None, "", [])`},
}

func buildFilter(b *builder, n node, c *editor.Control) {
	if n.path[1] == "tasks" {
		c.Example = `"/print/" not in task.url`
		return
	}
	filter := editor.Filter{Path: n.path, Fields: fieldNames(b)}
	for _, o := range operators {
		filter.Operators = append(filter.Operators, o.label)
	}
	if c.Text != "" && len(c.Problems) == 0 && len(b.Sample.Items) > 0 {
		filter.Verdict, filter.Tone = b.verdict(c.Text, n.parent.at("types").words())
	}
	c.Note = filter.Note()
}

// verdict counts the sample items of the given types that an expression lets through.
func (b *builder) verdict(where string, types []string) (string, ui.Tone) {
	def := b.Definition
	module, _ := script.Compile(def.Script, script.Env{
		Params: def.Params, Now: time.Now, Location: def.Location(), Log: func(string) {}, Builtins: extract.Builtins(def),
	})
	test, err := module.Filter(where, "item")
	passed, tried := 0, 0
	for _, item := range b.Sample.Items {
		if err == nil && (len(types) == 0 || slices.Contains(types, item.Type)) {
			var passes bool
			if passes, err = test.Test(b.ctx, script.FromValue(item.Fields)); passes {
				passed++
			}
			tried++
		}
	}
	if err != nil {
		return "It fails on a sample item: " + err.Error(), ui.Bad
	}
	tone := ui.Good
	if passed == 0 {
		tone = ui.Warn
	}
	return fmt.Sprintf("Passes %d of %s from %s.", passed, ui.Count(tried, "sample item"), b.Sample.From), tone
}

// Condition is what the filter builder's three boxes say.
type Condition struct{ Field, Operator, Value string }

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	literal    = regexp.MustCompile(`^(-?(0|[1-9]\d*)(\.\d+)?|True|False)$`)
)

// AddTo gives an expression that holds where both the condition and the earlier expression do.
// The sample tells whether the field holds text, in which case 20 is compared as text.
func (c Condition) AddTo(where string, sample []model.Item) (string, error) {
	i := slices.IndexFunc(operators, func(o operator) bool { return o.label == c.Operator })
	if i < 0 {
		return "", model.Refuse(model.ErrBadInput, "choose an operator")
	}
	value, err := c.operand(sample)
	if takesValue := strings.Count(operators[i].layout, "%") == 2; err != nil && takesValue {
		return "", err
	}
	condition := fmt.Sprintf(operators[i].layout, Member("item", c.Field), value)
	if where = strings.TrimSpace(where); where == "" {
		return condition, nil
	}
	if looserThanAnd(where) {
		where = "(" + where + ")"
	}
	return where + " and " + condition, nil
}

func looserThanAnd(expression string) bool {
	// An expression that does not parse is shown as a problem, whatever is added to it.
	parsed, _ := new(syntax.FileOptions).ParseExpr("", expression, 0)
	binary, isBinary := parsed.(*syntax.BinaryExpr)
	_, isChoice := parsed.(*syntax.CondExpr)
	return isChoice || isBinary && binary.Op == syntax.OR
}

func (c Condition) operand(sample []model.Item) (string, error) {
	if c.Operator == "contains" || c.Operator == "lacks" {
		return strconv.Quote(c.Value), nil
	}
	var held any
	for i := 0; held == nil && i < len(sample); i++ {
		held = sample[i].Fields.Get(c.Field)
	}
	typed := strings.TrimSpace(c.Value)
	switch held.(type) {
	case bool:
		typed = ui.Capital(strings.ToLower(typed))
	case string, []any, model.Object:
		return strconv.Quote(c.Value), nil
	}
	switch {
	case literal.MatchString(typed):
		return typed, nil
	case held != nil:
		return "", model.Refuse(model.ErrBadInput, "%s holds values such as %s; write the value like that", c.Field, model.Text(held))
	}
	return strconv.Quote(c.Value), nil
}

// Member is the expression that reads a member of an object, whatever its name.
func Member(object, name string) string {
	dotted := object + "." + name
	if _, err := new(syntax.FileOptions).ParseExpr("", dotted, 0); err != nil || !identifier.MatchString(name) {
		return object + "[" + strconv.Quote(name) + "]"
	}
	return dotted
}
