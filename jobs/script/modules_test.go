package script_test

import (
	"strconv"
	"testing"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

func TestBuiltins(t *testing.T) {
	expect(t, mustCompile(t, ""), [][2]string{
		{`[sum([1, 2.5]), sum([x > 1 for x in [1, 2, 3]]), sum([[1], [2]], [])]`, `[3.5,2,[1,2]]`},
		{`[round(2.5), round(3.5), round(2.675, 2), round(1250, -2), round(7)]`, `[2,4,2.67,1200,7]`},
		{`[pow(10, 20), pow(4, 0.5)]`, `[100000000000000000000,2.0]`},
		{`[type(item), isinstance(item, dict), isinstance(item.title, (int, str)), isinstance(1, list)]`, `["dict",true,true,false]`},
		{`[item.copy().pop("title"), item.title, [1].copy(), "7".zfill(3), "-7".zfill(3), "123".zfill(2)]`, `["Lamp","Lamp",[1],"007","-07","123"]`},
		{`item.title.copy()`, `error: string has no .copy method`},
		{`time.time(year=2026, month=7, day=4)`, `"2026-07-04T00:00:00-05:00"`},
		{`fail("no", 1)`, `error: no 1`},
		{`json.decode('{"a":[1.50]}')`, `{"a":[1.50]}`},
		{`[json.loads('{"a":{"b":1}}').a.b, json.decode("{", default=0)]`, `[1,0]`},
		{`json.decode("<html>")`, `error: invalid character '<'`},
		{`json.dumps({"b": 1, "a": [None]}, sort_keys=True)`, `"{\"a\":[null],\"b\":1}"`},
		{`json.encode([1], indent=1)`, `"[\n 1\n]"`},
		{`time.now()`, `"2026-03-04T12:30:00-06:00"`},
		{`[time.strftime("%Y"), time.strftime("%b %d", "2026-05-06"), time.strftime(time.now(), "%H"), (time.now() + time.day).strftime("%d")]`, `["2026","May 06","12","05"]`},
		{`[time.strptime("4.7.2026", "%d.%m.%Y").isoformat(), time.from_timestamp(0)]`, `["2026-07-04T00:00:00-05:00","1969-12-31T18:00:00-06:00"]`},
		{`time.strftime("%Y", "soon")`, `error: want a layout`},
	})
}

func TestTimesAreReadAsFieldsReadThem(t *testing.T) {
	expect(t, mustCompile(t, ""), [][2]string{
		{`time.strptime("2026-03-08 02:30", "%Y-%m-%d %H:%M")`, `"2026-03-08T02:30:00-06:00"`},
		{`time.strptime("2026-11-01 01:30", "%Y-%m-%d %H:%M")`, `"2026-11-01T01:30:00-06:00"`},
		{`time.strptime("7.3.2026", "%-d.%-m.%Y") + 2 * time.day`, `"2026-03-09T01:00:00-05:00"`},
		{`time.strptime("2026-07-04 10:00 PDT", "%Y-%m-%d %H:%M %Z")`, `"2026-07-04T10:00:00-07:00"`},
		{`time.strptime("2026-07-04 10:00 +05:30 IST", "%Y-%m-%d %H:%M %:z %Z")`, `"2026-07-04T10:00:00+05:30"`},
		{`time.strptime("Wed 2:30 PM", "%a %I:%M %p").hour`, `14`},
		{`time.strptime("30.2.2026", "%d.%m.%Y")`, `error: "30.2.2026" names a day that does not exist`},
		{`time.strptime("soon", "%Y")`, `error: "soon" does not fit the format %Y`},
		{`time.time(year=2026, month=3, day=8, hour=2, minute=30)`, `"2026-03-08T02:30:00-06:00"`},
		{`time.time(year=2026, month=9, day=6, location="America/Santiago")`, `"2026-09-06T00:00:00-04:00"`},
		{`time.from_timestamp(1772582400000)`, `error: divide milliseconds by 1000`},
		{`time.time(year=2026, location="Local")`, `error: is not a time zone`},
	})
	santiago, _ := model.LoadZone("America/Santiago")
	module, _ := script.Compile("", script.Env{Location: santiago})
	expect(t, module, [][2]string{{`time.strftime("%d %b", "2026-09-06")`, `"06 Sep"`}})
}

func TestReAnswersAsPythonDoes(t *testing.T) {
	expect(t, mustCompile(t, `WORD = re.compile(r"(?P<w>[a-z]+)(\d)?", re.I)`), [][2]string{
		{`[re.search(r"\d+", "a12").group(), re.match(r"\d", "a1"), re.fullmatch("a|ab", "ab")[0]]`, `["12",null,"ab"]`},
		{`[[m.groups(), m.groupdict(), m.span("w"), m.group(0, 1), m.end()] for m in WORD.finditer("Ab")]`, `[[["Ab",null],{"w":"Ab"},[0,2],["Ab","Ab"],2]]`},
		{`[re.findall(r"\d", "1a2"), re.findall(r"(\d)a", "1a2"), re.findall(WORD, "a1 B")]`, `[["1","2"],["1"],[["a","1"],["B",""]]]`},
		{`[re.sub(r"(a)(b)?", r"\2\g<1>$1", "ab a"), WORD.sub(lambda m: m[1].upper(), "a b", count=1)]`, `["ba$1 a$1","A b"]`},
		{`[re.split(r"\s*,\s*", "a , b,c"), re.split("(-)", "a-b-c", maxsplit=1)]`, `[["a","b","c"],["a","-","b-c"]]`},
		{`[re.findall(r"[\w-]+", "café a-b"), re.split(r"\s", "a\u00a0b"), re.findall(r"\w+", "café", re.A)]`, `[["café","a-b"],["a","b"],["caf"]]`},
		{`[re.sub(r"[\W_]+", "-", "café_au lait"), re.findall(r"[^\W\d]+", "é1ß"), re.split(r"[^\S\n]", "a\u00a0b\nc")]`, `["café-au-lait",["é","ß"],["a","b\nc"]]`},
		{`[re.findall(r"[]\w]+", "é] a"), re.findall(r"[\w-.]+", "é-a.b c"), re.findall(r"\[\w\]", "[é]")]`, `[["é]","a"],["é-a.b","c"],["[é]"]]`},
		{`[re.findall("^a.", "a\nab", flags=re.M | re.S), re.escape("a.b")]`, `[["a\n","ab"],"a\\.b"]`},
		{`re.search("(?<=a)b", "ab")`, `error: capture group`},
		{`re.compile(r"(a)\1")`, `error: backreference`},
		{`re.match("(a", "a")`, "error: missing closing ) in `(a`"},
		{`re.sub("a", r"\1", "a")`, `error: no group 1`},
	})
}

func TestURLAnswersAsPythonDoes(t *testing.T) {
	expect(t, mustCompile(t, ""), [][2]string{
		{`url.urljoin("https://a.example/b/c?d", "../e#f")`, `"https://a.example/e#f"`},
		{`url.urlparse("HTTP://u@A.example:81/p%20?q=1#f")`, `{"scheme":"http","netloc":"u@A.example:81","path":"/p%20","query":"q=1","fragment":"f","hostname":"a.example","port":81}`},
		{`[url.urlunparse(url.urlparse("http://a.example/p?q") | {"query": ""}), url.urlunparse(("http", "a", "p", "x", "q", ""))]`, `["http://a.example/p","http://a/p;x?q"]`},
		{`[url.parse_qs("a=1&b=&a=x+%C3%A9"), url.parse_qsl("b=&c=5%", keep_blank_values=True)]`, `[{"a":["1","x é"]},[["b",""],["c","5%"]]]`},
		{`[url.urlencode({"q": "a b&", "n": [1, 2]}), url.urlencode([("a", 1)]), url.urlencode(item.seller)]`, `["q=a+b%26&n=1&n=2","a=1","name=Ada"]`},
		{`[url.quote("a b/é+%2F"), url.quote("a/b:", safe=":"), url.quote_plus("a b/"), url.unquote("a+%20%"), url.unquote_plus("a+b")]`, `["a%20b/%C3%A9%2B%252F","a%2Fb:","a+b%2F","a+ %","a b"]`},
	})
}

func TestICal(t *testing.T) {
	const outlookZone = "BEGIN:VTIMEZONE\nTZID:Customized Time Zone\n" +
		"BEGIN:STANDARD\nDTSTART:16010101T020000\nTZOFFSETTO:-0500\nRRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11\nEND:STANDARD\n" +
		"BEGIN:DAYLIGHT\nDTSTART:16010101T020000\nTZOFFSETTO:-0400\nRRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3\nEND:DAYLIGHT\nEND:VTIMEZONE\n"
	events := func(lines string) string {
		return "ical(" + strconv.Quote("\ufeffBEGIN:VCALENDAR\r\n"+outlookZone+"BEGIN:VEVENT\nUID:a\n"+lines+"\nEND:VEVENT\nEND:VCALENDAR\n") + ")"
	}
	starts := func(lines string) string { return "[e.start for e in " + events(lines) + "]" }
	expect(t, mustCompile(t, ""), [][2]string{
		{events("SUMMARY:Budget\\, final\n  vote\nCATEGORIES:a,b\nDTSTART;TZID=Europe/Berlin:20260701T090000\nDURATION:PT1H30M"),
			`[{"uid":"a","summary":"Budget, final vote","description":null,"location":null,"url":null,"status":null,"categories":["a","b"],` +
				`"start":"2026-07-01T09:00:00+02:00","end":"2026-07-01T10:30:00+02:00","all_day":false}]`},
		{"[[e.end, e.all_day] for e in " + events("DTSTART;VALUE=DATE:20260308") + "]", `[["2026-03-09T00:00:00-05:00",true]]`},
		{starts("DTSTART:20260701T090000Z"), `["2026-07-01T09:00:00Z"]`},
		{starts("DTSTART:20260308T023000"), `["2026-03-08T03:30:00-05:00"]`},
		{starts("DTSTART;TZID=Europe/Berlin:20261025T023000"), `["2026-10-25T02:30:00+02:00"]`},
		{starts("DTSTART;TZID=Pacific Standard Time:20260701T090000"), `["2026-07-01T09:00:00-07:00"]`},
		{starts("DTSTART;TZID=Customized Time Zone:20260302T090000\nRRULE:FREQ=WEEKLY;UNTIL=20260309T130000Z"), `["2026-03-02T09:00:00-05:00","2026-03-09T09:00:00-04:00"]`},
		{starts("DTSTART:20260106T180000\nRRULE:FREQ=MONTHLY;BYDAY=1TU;COUNT=4\nEXDATE:20260203T180000\nEND:VEVENT\n" +
			"BEGIN:VEVENT\nUID:a\nRECURRENCE-ID:20260304T000000Z\nDTSTART:20260305T190000"),
			`["2026-01-06T18:00:00-06:00","2026-03-05T19:00:00-06:00","2026-04-07T18:00:00-05:00"]`},
		{starts("DTSTART:20200101T090000\nRRULE:FREQ=DAILY") + "[-1]", `"2027-03-04T09:00:00-06:00"`},
		{starts("DTSTART:20260101T090000\nRRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"), `["2026-01-01T09:00:00-06:00"]`},
		{starts("DTSTART:10000101T090000\nRRULE:FREQ=DAILY"), `error: MiB of memory`},
		{starts("DTSTART:20260101T090000\nRRULE:FREQ=SECONDLY"), `error: not supported`},
		{starts("DTSTART:20260101T090000\nRRULE:FREQ=MONTHLY;BYDAY=-6MO"), `error: no month has more than five`},
		{starts("DTSTART;TZID=Mars:20260101T090000"), `error: "Mars" is not known`},
		{`ical("<html>")`, `error: is not a calendar`},
	})
}
