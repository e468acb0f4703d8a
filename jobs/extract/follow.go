package extract

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

type followRule struct {
	path           string
	rows           rows
	selector       *selector
	expr, where    *expression
	match, exclude *regexp.Regexp
	data           *fieldList
	fingerprint    *fieldList
	sending        model.Sending
	// link holds what all the rule's links share.
	link model.Request
}

func (c *compiler) followRule(path string, source model.Follow) *followRule {
	rule := &followRule{
		path:    path,
		rows:    c.rows(path+".each", source.Each),
		where:   c.filter(path+".where", source.Where, "data"),
		match:   c.pattern(path+".match", source.Match),
		exclude: c.pattern(path+".exclude", source.Exclude),
		sending: source.Sending,
		link:    model.Request{Page: cmp.Or(source.Page, c.current.name), Priority: source.Priority, Store: source.Store},
	}
	c.OneOf(path+".page", source.Page, c.extractor.names...)
	at := place{itemType: "follow", row: rule.rows.selector, inData: true}
	rule.data = c.fields(path+".data", source.Data, at)
	rule.fingerprint = c.fields(path+".fingerprint_data", source.FingerprintData, at)
	c.linkSource(rule, source)
	c.checkSending(path, source.Sending, source.Data)
	return rule
}

func (c *compiler) linkSource(rule *followRule, source model.Follow) {
	if source.Form != nil && source.CSS+source.XPath != "" {
		// A form's controls may stand anywhere on the page.
		c.current.readsWhole = true
	}
	names := []string{"data"}
	if rule.selector = c.selector(rule.path, source.Selector, rule.rows.selector); rule.selector != nil {
		names = append(names, "value")
	} else if source.Expr == "" {
		c.Add(rule.path, "a follow rule needs css, xpath, json, jsonld or expr for its URLs")
	}
	rule.expr = c.expression(rule.path+".expr", source.Expr, names...)
}

// linker makes the links that a rule finds in one row.
type linker struct {
	*reader
	rule *followRule
	// data has the hidden fields too.
	data model.Object
	link model.Request
}

func (r *reader) readLinks(rule *followRule, row match) {
	faults := len(r.out.Unconverted)
	l := linker{reader: r, rule: rule, data: r.readFields(rule.data, row, nil), link: rule.link}
	if !r.passes(rule.where, l.data) {
		r.out.Unconverted = r.out.Unconverted[:faults]
		return
	}
	l.link.Data = rule.data.shown(l.data)
	l.link.FingerprintData = rule.fingerprint.shown(r.readFields(rule.fingerprint, row, l.data))
	if rule.selector == nil {
		l.addComputed(nil)
		return
	}
	r.find(rule.selector, row, true, func(m match) bool {
		l.addMatch(m)
		return true
	})
}

func (l *linker) addMatch(m match) {
	if m.doc != nil && l.rule.sending.Form != nil && m.node.IsElement() && m.node.Data == "form" {
		l.addForm(m)
		return
	}
	var value any
	if m.doc == nil {
		value = model.FromJSON(m.json)
	} else if value = nodeValue(m.doc, m.node, readsLink); value == "" && l.rule.expr != nil {
		value = m.node.Text()
	}
	switch {
	case !model.Filled(value):
	case l.rule.expr != nil:
		l.addComputed(value)
	default:
		l.addValue(value)
	}
}

func (l *linker) addComputed(value any) {
	targets, err := linkTargets(l.evaluate(l.rule.expr, l.data, value))
	l.fail(l.rule.expr.wrap(err))
	for _, target := range targets {
		l.add(target, l.rule.sending)
	}
}

// addValue takes false for null, as some APIs write it on their last page.
func (l *linker) addValue(value any) {
	switch value := value.(type) {
	case string:
		l.add(model.Request{URL: value}, l.rule.sending)
	case []any:
		for _, element := range value {
			l.addValue(element)
		}
	default:
		if value != nil && value != any(false) {
			l.fail(fmt.Errorf("%s: %.60s is not a URL; make one of it with expr", l.rule.path, model.Text(value)))
		}
	}
}

// addForm submits a form of the page, with the rule's form as what is typed into it.
func (l *linker) addForm(form match) {
	sending, err := expandSending(l.rule.sending, l.templateVars())
	if err == nil {
		var target model.Request
		if target, err = l.submit(form.doc, form.node.Node, sending.Form); err == nil {
			l.add(target, model.Sending{Headers: l.rule.sending.Headers})
			return
		}
	}
	l.fail(fmt.Errorf("%s: %w", l.rule.path, err))
}

func (l *linker) add(target model.Request, sending model.Sending) {
	link, ok := l.aim(l.link, target)
	if !ok || l.rule.match != nil && !l.rule.match.MatchString(link.URL) || l.rule.exclude != nil && l.rule.exclude.MatchString(link.URL) {
		return
	}
	if shapes(sending) {
		if err := shape(&link, sending, l.templateVars()); err != nil {
			l.fail(fmt.Errorf("%s: %w", l.rule.path, err))
		}
	}
	l.out.Links = append(l.out.Links, link)
}

func (l *linker) templateVars() model.Object {
	vars := slices.Clip(l.extractor.vars)
	for _, member := range l.data {
		vars = append(vars, model.Member{Name: dataPrefix + member.Name, Value: member.Value})
	}
	return vars
}

// aim points link at a target, unless that is empty or no web address, such as mailto:.
func (p *page) aim(link, target model.Request) (model.Request, bool) {
	if isBlank(target.URL) {
		return link, false
	}
	url, err := p.resolve(target.URL)
	url, web := weburl.Fetchable(url)
	link.URL, link.Method, link.Headers, link.Body = url, target.Method, target.Headers, target.Body
	return link, err == nil && web
}

// linkTargets reads what a script wants followed: a URL, a selection, a form's request, None, or a list of them.
func linkTargets(value starlark.Value) (targets []model.Request, err error) {
	wanted := starlark.Tuple{value}
	if list, isList := value.(*starlark.List); isList {
		wanted = slices.Collect(list.Elements())
	} else if tuple, isTuple := value.(starlark.Tuple); isTuple {
		wanted = tuple
	}
	for _, one := range wanted {
		switch one := one.(type) {
		case starlark.String:
			targets = append(targets, model.Request{URL: string(one)})
		case *selection:
			for _, url := range one.values(readsLink) {
				targets = append(targets, model.Request{URL: model.Text(url)})
			}
		case *formRequest:
			targets = append(targets, one.request)
		default:
			if one.Truth() {
				return nil, fmt.Errorf("a URL is text, not a %s", one.Type())
			}
		}
	}
	return targets, nil
}

// formRequest is what page.form() gives a script.
type formRequest struct {
	starlark.HasAttrs
	request model.Request
}

func newFormRequest(request model.Request) *formRequest {
	task, _ := script.Task(request).(starlark.HasAttrs)
	return &formRequest{task, request}
}

func (*formRequest) Type() string { return "request" }
