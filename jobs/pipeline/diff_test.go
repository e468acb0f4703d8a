package pipeline_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
	"golang.org/x/text/encoding/unicode"

	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

func (w *world) write(name, content string) {
	path := filepath.Join(w.folder, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.must(os.WriteFile(path, []byte(content), 0o644))
}

func TestDiffFindsEachKindOfChange(t *testing.T) {
	w := newWorld(t)
	source := spider(`{use: diff, key: [sku], ignore: [at, meta.at]}`)
	first := w.crawl(source, "{'sku':'a','price':1.5,'at':1,'meta':{'at':1}}", "{'sku':'b','price':2,'old':true}", "{'sku':'c','price':3}")
	want(t, "a first run notifies", first.Report.Changes.Any(), false)
	second := w.crawl(source, "{'price':1.50,'sku':'a','at':2,'meta':{'at':2},'x':null}", "{'sku':'b','price':2.50}", "{'sku':'b','price':9}", "{'sku':'d'}")
	want(t, "items", second.column("sku", "_change", "_previous"), `a unchanged, b changed {"price":2,"old":true}, d new, c removed`)
	want(t, "id of a changed item", second.items[1].Fields.Get("_id"), first.items[1].Fields.Get("_id"))
	want(t, "id of a removed item", second.items[3].Fields.Get("_id"), first.items[2].Fields.Get("_id"))
	wantPart(t, second.Report.Warnings, "diff dropped 1 item")

	var listed []string
	for after := ""; ; {
		changes, err := pipeline.Changes(t.Context(), w.store, second.run, pipeline.ChangeQuery{After: after, Limit: 1})
		if w.must(err); len(changes) == 0 {
			break
		}
		listed, after = append(listed, fmt.Sprint(changes[0].Kind, " ", changes[0].Key, changes[0].Fields)), changes[0].Cursor
	}
	want(t, "changes", strings.Join(listed, "; "), "changed b[{price 2 2.50} {old true <nil>}]; removed c[{sku c <nil>} {price 3 <nil>}]; new d[{sku <nil> d}]")
	_, err := pipeline.Changes(t.Context(), w.store, second.run, pipeline.ChangeQuery{After: "new-00"})
	want(t, "a bad cursor", errors.Is(err, model.ErrBadInput), true)
}

func TestOnlyACompleteRunRemovesOrBecomesTheBaseline(t *testing.T) {
	w := newWorld(t)
	source := spider(`{use: diff, key: [sku]}`)
	w.crawl(source, "{'sku':'a','n':1}", "{'sku':'b'}")
	for _, ending := range []pipeline.Ending{
		{Status: model.Partial, Reason: model.ReasonFinished}, {Status: model.Failed}, {Status: model.Cancelled},
		{Status: model.Succeeded, Reason: "max_items"}, {Status: model.Succeeded, Reason: model.ReasonFinished, Incomplete: "A listing was gone."},
	} {
		s := w.start(source)
		s.must(s.page("{'sku':'a','n':2}"))
		want(t, fmt.Sprint(ending), s.finish(ending).column("sku", "_change"), "a changed")
	}
	keyless := w.crawl(source, "{'sku':null,'n':1}", "{'sku':null,'n':2}")
	want(t, "when the key's selector dies", keyless.column("n", "_change"), "1 new, 2 new")
	wantPart(t, keyless.Incomplete, "The key item.sku is filled in 0%")
}

func TestRemovedItemsAreNotProcessedTwice(t *testing.T) {
	w := newWorld(t)
	source := spider(`{use: diff, key: [sku], emit: changes}, {use: filter, where: "item.sku != 'private'"}, {use: script, process: double}, {use: validate, required: [n]}`,
		withScript("def double(items, state): return [dict(i, n=2*i.n) for i in items]"))
	for range 2 {
		w.crawl(source, "{'sku':'a','n':1}", "{'sku':'b','n':2}", "{'sku':'private'}")
	}
	r := w.crawl(source, "{'sku':'a','n':1}")
	want(t, "items", r.column("sku", "n", "_change"), "b 4 removed")
	want(t, "failure", r.Failure, "")
}

func TestASitesOwnIDIsKeptAndANewDiffUsesTheLastRun(t *testing.T) {
	w := newWorld(t)
	w.crawl(spider(""), "{'_id':7,'n':1}", "{'_id':8}")
	want(t, "items", w.crawl(spider(`{use: diff, key: [_id]}`), "{'_id':7,'n':2}").column("_id", "_change"), "7 changed, 8 removed")
	want(t, "with a new key", w.crawl(spider(`{use: diff, key: [n]}`), "{'n':2}").Report.Changes.Compared, false)
}

func TestPreviousFileInEveryForm(t *testing.T) {
	const lines = `{"sku":"a","n":1,"_id":"id-a","_change":"new"}` + "\r\n\r\n" + `{"sku":"b"}` + "\n" + `{"sku":"c","_change":"removed"}` + "\n"
	packed := func(text string, open func(io.Writer) (io.WriteCloser, error)) string {
		var out bytes.Buffer
		packer, err := open(&out)
		if err == nil {
			_, err = io.WriteString(packer, text)
		}
		if err = errors.Join(err, packer.Close()); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	gz := packed(lines, func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil })
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	w := newWorld(t)
	source := spider(`{use: diff, key: [sku], previous: "%(year)s/%(month)s/%(day)s/%(name)s-%(batch_id)03d.json"}`)
	wantPart(t, w.crawl(source, "{'sku':'a'}").Report.Warnings, "No file matches */*/*/shop-*.json")
	w.write("2019/01/01/shop-001.json", `{"sku":"older"}`)
	w.write("2024/01/01/workshop-001.json", `{"sku":"other"}`)
	for form, content := range map[string]string{
		"lines": lines, "BOM": "\uFEFF" + lines, "UTF-16": wide, "gzip": gz,
		"array":  "\n[\n  {\"sku\": \"a\", \"n\": 1, \"_id\": \"id-a\"},\n  {\"sku\": \"b\"}\n]\n",
		"gz.bz2": packed(gz, func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) }),
		"xz":     packed(lines, func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) }),
		"lzma":   packed(lines, func(w io.Writer) (io.WriteCloser, error) { return lzma.NewWriter(w) }),
		"zstd":   packed(lines, func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) }),
	} {
		w.write("2020/01/01/shop-001.json", content)
		s := w.start(source)
		w.write("2020/01/01/shop-001.json", `{"sku":"delivered meanwhile"}`)
		s.resume()
		s.must(s.page("{'sku':'a','n':2}"))
		r := s.finish(finished)
		want(t, form, r.column("sku", "_change", "_previous"), `a changed {"n":1}, b removed`)
		want(t, form, r.items[0].Fields.Get("_id"), "id-a")
	}
	for content, cause := range map[string]string{
		"sku,n\na,1\n": "must be JSON Lines", `[{"sku":"a"}`: "not closed", lines[:55]: "item 2", gz[:len(gz)-6]: "unexpected EOF",
		`{"id":1}`: "has the key sku", "[1]": "not an object",
	} {
		w.write("2020/01/01/shop-001.json", content)
		wantPart(t, w.prepare(source).open(), cause)
	}
}

func TestEveryBatchOfThePreviousRunIsRead(t *testing.T) {
	w := newWorld(t)
	for _, uri := range []string{"a b/%(time)s-%(batch_id)02d.jl", "file://" + w.folder + "/a%20b/%(time)s-%(batch_id)02d.jl"} {
		for name, sku := range map[string]string{
			"2020-01-01T00-00-00+00-00-01": "older", "2020-01-01T00-00-00+00-00-04": "older",
			"2020-01-02T00-00-00+00-00-01": "a", "2020-01-02T00-00-00+00-00-02": "b", "2020-01-02T00-00-00+00-00-03": "c",
		} {
			w.write("a b/"+name+".jl", `{"sku":"`+sku+`"}`)
		}
		r := w.crawl(spider(`{use: diff, key: [sku], previous: "`+uri+`"}`), "{'sku':'a'}", "{'sku':'c'}")
		want(t, uri, r.column("sku", "_change"), "a unchanged, c unchanged, b removed")
	}
}

func TestAPreviousFileStandsInForAnAbsentBaseline(t *testing.T) {
	crawl := func(stages string, rows ...string) result {
		w := newWorld(t)
		w.write("old.jl", strings.Join(numbered(`{"id":%d}`, 20), "\n"))
		return w.crawl(spider(`{use: diff, key: [id], previous: old.jl}`+stages), rows...)
	}
	few := numbered("{'id':%d}", 9)
	wantPart(t, crawl("", few...).Incomplete, "under half of the 20")
	wantPart(t, crawl("", numbered("{'n':%d}", 20)...).Incomplete, "No item has the key")
	wantPart(t, crawl(", {use: validate, max_drop: 0.5}", few...).Failure, "more than max_drop")
	want(t, "removed", crawl(", {use: validate, max_drop: 0.6}", few...).Report.Changes.Removed, 11)
}

func TestASecretInAnAddressReachesNoSampleAndNoChange(t *testing.T) {
	w, source := newWorld(t), spider(`{use: validate, required: [name], threshold: 0}, {use: diff, key: [id]}`)
	w.secrets = model.Secrets{{Name: "KEY", Value: "hunter22"}}
	w.crawl(source, "{'id':1,'links':['https://a.example/?key=hunter22']}")
	r := w.crawl(source, "{'id':1,'links':['https://b.example/?key=hunter22']}")
	changes, err := pipeline.Changes(t.Context(), w.store, r.run, pipeline.ChangeQuery{})
	w.must(err)
	shown := fmt.Sprint(changes, r.Report)
	want(t, "markers in "+shown, fmt.Sprint(strings.Count(shown, "~secret.KEY~"), strings.Count(shown, "hunter22")), "3 0")
}

// Each run crashes at random, also while it emits removed items, and must agree with a plain map.
func TestDiffAgreesWithAMapThroughCrashes(t *testing.T) {
	random, w := rand.New(rand.NewPCG(1, 2)), newWorld(t)
	errCrash := errors.New("crash")
	before := map[int]int{}
	for round := range 4 {
		current := map[int]int{}
		var rows, expected []string
		for range 1500 {
			id, price := random.IntN(3000), random.IntN(2)
			rows = append(rows, fmt.Sprintf("{'id':%d,'price':%d}", id, price))
			if _, repeated := current[id]; repeated {
				continue
			}
			current[id] = price
			if old, known := before[id]; !known {
				expected = append(expected, fmt.Sprint(id, " new"))
			} else if old != price {
				expected = append(expected, fmt.Sprint(id, " changed"))
			}
		}
		for id := range before {
			if _, kept := current[id]; !kept {
				expected = append(expected, fmt.Sprint(id, " removed"))
			}
		}
		s := w.start(spider(`{use: unique, key: [id]}, {use: diff, key: [id], emit: changes}`))
		for page := range slices.Chunk(rows, 200) {
			for ; random.IntN(3) == 0; s.must(s.open()) {
				s.must(s.page(page...))
			}
			s.must(s.page(page...))
			s.commit()
		}
		_, err := s.Finish(t.Context(), finished, func(items []model.Item) error {
			s.must(s.keep(items))
			s.commit()
			return errCrash
		})
		want(t, "crashed while removing", errors.Is(err, errCrash), round > 0)
		s.must(s.open())
		r := s.finish(finished)
		got := strings.Split(r.column("id", "_change"), ", ")
		slices.Sort(got)
		slices.Sort(expected)
		want(t, "items", slices.Equal(got, expected), true)
		want(t, "counts", r.Report.Changes.New+r.Report.Changes.Changed+r.Report.Changes.Removed, int64(len(expected)))
		before = current
	}
}

func TestABaselineLargerThanTheCache(t *testing.T) {
	w, source := newWorld(t), spider(`{use: diff, key: [id], emit: changes}, {use: filter, where: "item._change != 'new'"}`)
	items := make([]model.Item, 40)
	for i, fields := range numbered("{'id':%d}", len(items)) {
		items[i] = row(fields)
		items[i].Fields = items[i].Fields.With("text", strings.Repeat("x", 1<<20))
	}
	var r result
	for _, page := range [][]model.Item{items, items[1:]} {
		s := w.start(source)
		_, err := s.Items(t.Context(), page)
		w.must(err)
		r = s.finish(finished)
	}
	want(t, "changes", *r.Report.Changes, model.ChangeCounts{Compared: true, With: "run 1", Unchanged: 39, Removed: 1})
}

// BenchmarkManyKeys makes two runs of b.N items, of which the second lacks one in a thousand and has
// as many new ones. It gives the CPU time of each, and the most live heap that it saw. Run it with -benchtime 10000000x.
func BenchmarkManyKeys(b *testing.B) { benchmarkKeys(b, 1) }

// BenchmarkShuffledKeys is the worst case: the second run's order is nothing like the first's.
func BenchmarkShuffledKeys(b *testing.B) { benchmarkKeys(b, 1_000_003) }

// benchmarkKeys takes the second run's items a stride apart, which must have no factor in common with b.N.
func benchmarkKeys(b *testing.B, stride int) {
	w, peak := newWorld(b), uint64(0)
	w.window = 0
	run := func(name string, id func(int) int) model.ChangeCounts {
		before := cpuTime(b)
		s := w.start(spider(`{use: unique, key: [id]}, {use: diff, key: [id], emit: changes}`))
		for i := range b.N {
			s.must(s.page(fmt.Sprintf("{'id':%d}", id(i))))
			if i%10_000 == 0 {
				s.commit()
				live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
				metrics.Read(live)
				peak = max(peak, live[0].Value.Uint64())
			}
		}
		counts := s.end(finished).Report.Changes
		b.ReportMetric((cpuTime(b) - before).Seconds(), name+"-CPU-s")
		return *counts
	}
	run("first", func(i int) int { return i })
	counts := run("second", func(i int) int {
		if i = i * stride % b.N; i%1000 == 999 {
			return -i
		}
		return i
	})
	want(b, "new and removed", [2]int64{counts.New, counts.Removed}, [2]int64{int64(b.N / 1000), int64(b.N / 1000)})
	b.ReportMetric(float64(peak)/1e6, "live-MB")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	testkit.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func TestAnAcceptedRunThatComparedWithAFileIsABaseline(t *testing.T) {
	w := newWorld(t)
	w.write("old.jl", strings.Join(numbered(`{"id":%d}`, 20), "\n"))
	small := w.crawl(spider(`{use: diff, key: [id], previous: old.jl}`), numbered("{'id':%d}", 9)...)
	w.must(w.store.AcceptRun(t.Context(), small.run.ID))

	next := w.crawl(spider(`{use: diff, key: [id]}`), numbered("{'id':%d}", 8)...)
	want(t, "changes", *next.Report.Changes, model.ChangeCounts{Compared: true, With: "run 1", Unchanged: 8, Removed: 1})
}
