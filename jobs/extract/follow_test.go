package extract

import (
	"encoding/json"
	"io"
	"mime"
	"mime/multipart"
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

// linkLines writes requests as their JSON, less the site and the page type main.
func linkLines(t *testing.T, links ...model.Request) string {
	t.Helper()
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for _, link := range links {
		if err := encoder.Encode(link); err != nil {
			t.Fatal(err)
		}
	}
	return strings.NewReplacer("https://site.example", "", `,"page":"main"`, "", "\n", "").Replace(out.String())
}

const formHeader = `"method":"POST","headers":{"Content-Type":"application/x-www-form-urlencoded"}`

func TestFollowRules(t *testing.T) {
	const list = `<li><a href="1#x">One</a><b>5</b><li><a href="/2">Two</a><b>50</b><a href="mailto:a@b.example">m</a><a href="">e</a><a>n</a>`
	for _, c := range []struct{ rule, body, want string }{
		{`css: a`, list, `{"url":"/a/1"}{"url":"/2"}`},
		{`css: a, match: '\d$', exclude: /a/, page: other, priority: -1`, list, `{"url":"/2","page":"other","priority":-1}`},
		{`css: b, expr: "'?n=' + value"`, list, `{"url":"/a/b?n=5"}{"url":"/a/b?n=50"}`},
		{
			`each: {css: li}, css: a, where: "data.n > 9", store: true, data: [{name: n, css: b, type: integer, hidden: true}, {name: t, css: a}],
			fingerprint_data: [{name: m, expr: data.n + 1}]`,
			list, `{"url":"/2","data":{"t":"Two"},"store":true,"fingerprint_data":{"m":51}}`,
		},
		{`css: a`, `<!-- <base href="/old/"> --><base target=_top><base href="/shop/"><a href="p1">`, `{"url":"/shop/p1"}`},
		{`css: a`, "<meta charset=windows-1252><a href='/\xe9?q=\xe9'>", `{"url":"/%C3%A9?q=%E9"}`},
		{`json: next`, `{"next": ["/x", null, "", false]}`, `{"url":"/x"}`},
		{`json: next, expr: "fail()"`, `{"next": null}`, ``},
		{`expr: "None"`, ``, ``},
		{
			`expr: page.url, data: [{name: c, json: cursor}, {name: "n", json: "n"}], headers: {x-token: "%(secret.key)s"},
			json_body: {after: "%(data.c)s", "n": "%(data.n)d", in: ["%(city)s"]}`,
			`{"cursor": "a\"b %(x)s", "n": 2}`,
			`{"url":"/a/b","method":"POST","headers":{"Content-Type":"application/json","X-Token":"~secret.key~"},` +
				`"body":"{\"after\":\"a\\\"b %(x)s\",\"n\":2,\"in\":[\"Bad Ems\"]}","data":{"c":"a\"b %(x)s","n":2}}`,
		},
		{`expr: "'/s?a=1'", method: get, form: {q: "%(city)s", t: [1, 2]}`, ``, `{"url":"/s?a=1&q=Bad+Ems&t=1&t=2"}`},
		{`expr: "'/s'", form: {q: "a&b"}`, ``, `{"url":"/s",` + formHeader + `,"body":"q=a%26b"}`},
		{`css: form, form: {q: "%(city)s"}`, `<form method=post><input name=csrf value=1>`, `{"url":"/a/b",` + formHeader + `,"body":"csrf=1&q=Bad+Ems"}`},
	} {
		x := mustRead(t, "params: {city: Bad Ems}\npages: [{name: main, follow: [{"+c.rule+"}]}, {name: other}]", response("", c.body))
		if got := linkLines(t, x.Links...); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.rule, got, c.want)
		}
	}
}

func TestScrapedTextCannotAddAHeader(t *testing.T) {
	_, err := read(t, onePage(`follow: [{expr: page.url, data: [{name: t, json: t}], headers: {A: "%(data.t)s"}}]`), response("", `{"t": "a\r\nB: c"}`))
	checkError(t, err, "line break")
}

func TestShape(t *testing.T) {
	request, err := Shape(model.Sending{Method: "put", Form: model.Object{{Name: "a", Value: "%(a)s"}}}, pageURL, model.Object{{Name: "a", Value: "b"}})
	if err != nil || request.Method != "PUT" || request.Body != "a=b" {
		t.Errorf("got %+v, %v", request, err)
	}
}

func TestFormsAreSentAsByABrowser(t *testing.T) {
	const controls = `<form id=f method=POST action="go?x=1"><input type=hidden name=csrf value="a b"><input name=user value=old>
		<input type=checkbox name=on checked><input type=checkbox name=off value=y><input type=radio name=r value=1><input type=radio name=r value=2 checked>
		<select name=s><option disabled>no<option> first  one <option>2</select>
		<select name=m multiple><option selected value=1><option value=2><option selected value=3></select>
		<textarea name=t>a
b</textarea><input name=d disabled><fieldset disabled><input name=e></fieldset><input type=reset name=z><input value=unnamed>
		<button name=do value=save></button><input type=submit name=do value=drop formaction=/drop></form><input form=f name=outside>`
	for _, c := range []struct{ body, css, values, want string }{
		{controls, "#f", `{}`, "POST /a/go?x=1 csrf=a+b&user=old&on=on&r=2&s=first+one&m=1&m=3&t=a%0D%0Ab&do=save&outside="},
		{
			controls, "[name=user]", `{"extra": 1, "user": "ann", "on": false, "off": true, "m": [2], "t": null, "do": "drop"}`,
			"POST /drop csrf=a+b&user=ann&off=y&r=2&s=first+one&m=2&do=drop&outside=&extra=1",
		},
		{`<div><form action="/s?old=1"><input name=q></form></div>`, "div", `{"q": "é"}`, " /s?q=%C3%A9 "},
		{`<meta charset=latin1><form method=post><input type=image name=i>`, "form", `{"q": "éя"}`, "POST /a/b i.x=0&i.y=0&q=%E9%26%231103%3B"},
		{`<form></form><form method=post accept-charset=latin1><input type=password name=p>`, "", `{"p": "é"}`, "POST /a/b p=%E9"},
		{`<form method=post><input type=submit name=go>`, "form", `{"__EVENTTARGET": "pager"}`, "POST /a/b __EVENTTARGET=pager"},
		{`<table><form method=post><tr><td><input name=a value=1></table></form><input name=b>`, "form", `{}`, "POST /a/b a=1"},
	} {
		var values model.Object
		if err := json.Unmarshal([]byte(c.values), &values); err != nil {
			t.Fatal(err)
		}
		request, err := Form(response("text/html", c.body), c.css, values)
		if got := request.Method + " " + strings.TrimPrefix(request.URL, "https://site.example") + " " + request.Body; err != nil || got != c.want {
			t.Errorf("%s with %s\n got %s, %v\nwant %s", c.css, c.values, got, err, c.want)
		}
	}
	_, err := Form(response("text/html", controls), "#login", nil)
	checkError(t, err, `no form on the page matches "#login"`)
}

func TestMultipartForm(t *testing.T) {
	resp := response("text/html", `<form method=post enctype=multipart/form-data><input name=a value=é><input type=file name=f>`)
	request, err := Form(resp, "form", nil)
	if again, _ := Form(resp, "form", nil); err != nil || again.Body != request.Body {
		t.Fatalf("the same form gave two bodies, or %v", err)
	}
	_, params, _ := mime.ParseMediaType(request.Headers["Content-Type"])
	parts := multipart.NewReader(strings.NewReader(request.Body), params["boundary"])
	for _, want := range []string{"a=é", "f="} {
		part, err := parts.NextPart()
		if err != nil {
			t.Fatal(err)
		}
		if value, _ := io.ReadAll(part); part.FormName()+"="+string(value) != want {
			t.Errorf("got %s=%s, want %s", part.FormName(), value, want)
		}
	}
}
