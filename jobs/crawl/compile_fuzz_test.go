package crawl_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/model"
)

// FuzzCheck puts one text in every key that has a syntax of its own.
func FuzzCheck(f *testing.F) {
	for _, seed := range []string{
		"https://a.example/[01-10:2]/%(name)s", "s3://key:secret@bucket/%(batch_id)05d.csv.gz?region=x", "sftp://u@host:22/~/a.xlsx:json",
		"*/5 6-8 L * MON#2", "1h30m", "1.5 MiB", "Europe/Berlin", "de-CH", "$1 ${a}", `{"properties": {"a": {"$ref": "#"}}}`, "a.#(b>1).c", "Ann <a@b.example>",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := crawl.Check(everyKey(text))
		problems, listed := errors.AsType[model.Problems](err)
		if !listed {
			t.Fatalf("no text suits every key, and Check gave %v", err)
		}
		for _, problem := range problems {
			if problem.Line == 0 {
				t.Errorf("a problem has no line: %+v", problem)
			}
		}
	})
}

func everyKey(text string) []byte {
	quoted, _ := json.Marshal(text)
	return bytes.ReplaceAll([]byte(`name: fuzz
timezone: TEXT
locale: TEXT
start: [TEXT, {sitemap: TEXT, match: TEXT}]
crawl: {delay: TEXT, max_body: TEXT, domains: [TEXT], proxies: [TEXT], headers: {A: TEXT}}
files: {uri: TEXT}
pages: [{name: a, items: [{fields: [{name: a, json: TEXT, replace: {pattern: (a), with: TEXT}, type: date, format: TEXT}]}]}]
pipeline: {items: [{use: validate, schema: TEXT}, {use: diff, key: a, previous: TEXT}]}
feeds: [{uri: TEXT}, {format: csv, encoding: TEXT, csv: {delimiter: TEXT}}, {format: xml, xml: {root: TEXT}}]
schedules: [{cron: TEXT}, {every: TEXT}]
notify: [{on: failed, webhook: TEXT}, {on: failed, email: TEXT}]
frontier: {name: TEXT, consume: TEXT, remote: {endpoint: TEXT, project: TEXT}}
`), []byte("TEXT"), quoted)
}
