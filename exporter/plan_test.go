package exporter_test

import (
	"fmt"
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

func withOutputs(uris ...string) *model.Run {
	run := &model.Run{Spider: "shop", Params: model.Object{{Name: "kind", Value: "csv"}}}
	for _, uri := range uris {
		run.Options.Feeds = append(run.Options.Feeds, model.CommandLineFeed{URI: uri})
	}
	return run
}

func TestFeedsAreSettled(t *testing.T) {
	for _, c := range []struct{ feeds, outputs, want string }{
		{"", "", "items=jsonl"},
		{"", "out.CSV.GZ", "output=csv+gzip"},
		{"{name: all}", "- stdout: -:json out.txt:xml", "all=jsonl output=jsonl output-2=jsonl output-3=json output-4=xml"},
		{"{uri: a.jl.gz.bz2}, {name: items, uri: b.xlsx.zst}", "", "items-2=jsonl+gzip+bz2 items=xlsx+zstd"},
		{`{uri: "a.%(kind)s.xz"}`, "", "items=csv+lzma"},
		{`{uri: "s3://bucket/a.parquet?region=x.json"}`, "", "items=parquet"},
		{`{uri: "https://hook.example/in", batch: {items: 1}}`, "", "items=jsonl"},
		{`{uri: "%(secret.HOOK)s", batch: {items: 1}}`, "", "items=jsonl"},
		{"{uri: a.dat, format: jsonlines, postprocess: [zstd]}", "", "items=jsonl+zstd"},
		{"{uri: a.csv.gz, postprocess: [{use: script, process: same}]}", "", "items=csv+script+gzip"},
		{`{uri: "%(feed)s.json"}, {uri: "%(feed)s.json"}`, "", "items=json items-2=json"},
	} {
		plan, problems := compile(c.feeds, withOutputs(strings.Fields(c.outputs)...))
		must(t, problems.Err())
		var got []string
		for _, feed := range plan.Feeds() {
			text := feed.Name + "=" + feed.Format
			for _, plugin := range feed.Postprocess {
				text += "+" + plugin.Use
			}
			got = append(got, text)
		}
		equal(t, c.feeds+c.outputs, strings.Join(got, " "), c.want)
	}
}

func TestBadFeedsAreDefinitionErrors(t *testing.T) {
	const oneName, sameFile = "feeds[0].uri: every batch would get this one name", `feeds[1].uri: the feeds "items" and "items-2" could write the same file`
	for _, c := range []struct{ feeds, outputs, want string }{
		{`{uri: a.csv, csv: {delimiter: ";"}, batch: {items: 5}}`, "", oneName},
		{`{uri: "%(time)s.csv", batch: {duration: 1s}}`, "", oneName},
		{`{uri: "%(batch_id)d/../a.csv", batch: {size: 1MB}}`, "", oneName},
		{`{uri: "s3://b/a.csv?region=%(batch_id)d", batch: {when: "True"}}`, "", oneName},
		{`{uri: out/a.csv}, {uri: "file:./out//a.csv"}`, "", sameFile},
		{`{uri: a-12.csv}, {uri: "a-%(batch_id)d.csv", batch: {items: 1}}`, "", sameFile},
		{`{uri: "a%(batch_id)d.csv", batch: {items: 1}}, {uri: "a1%(batch_id)d.csv", batch: {items: 1}}`, "", sameFile},
		{`{uri: "%(batch_time)s.csv"}, {uri: "%(batch_time)s.csv"}`, "", sameFile},
		{`{uri: a.csv}`, "a.csv", `-o: the feeds "items" and "output" could write the same file`},
		{"", "out.txt", `-o: the name "out.txt" does not tell the format; end it with one of .csv, .json`},
		{`{uri: out.gz}`, "", `feeds[0].uri: the name "out" does not tell the format`},
		{`{uri: "%(batchid)d.csv"}`, "", `did you mean "batch_id"?`},
		{`{uri: "%(batch_time)d.csv"}`, "", "is not a whole number"},
		{`{uri: "s4://b/a.csv"}`, "", "feeds[0].uri: "},
		{`{name: a}, {name: a}`, "", "feeds[1].name: two feeds"},
		{`{name: ../a}`, "", "feeds[0].name: "},
		{`{format: cvs}`, "", `feeds[0].format: "cvs" is not known; did you mean "csv"?`},
		{`{deliver: later}`, "", "feeds[0].deliver: "},
		{`{filter: {where: "price < 5"}}`, "", "feeds[0].filter.where: "},
		{`{batch: {when: "batch.items >"}}`, "", "feeds[0].batch.when: "},
		{`{format: xlsx, postprocess: [{use: script, process: same}]}`, "", "feeds[0].postprocess[0]: a script rewrites text"},
	} {
		t.Run(fmt.Sprint(c.feeds, c.outputs), func(t *testing.T) {
			_, problems := compile(c.feeds, withOutputs(strings.Fields(c.outputs)...))
			contains(t, problems, c.want)
			equal(t, "problems", len(problems), 1)
		})
	}
}
