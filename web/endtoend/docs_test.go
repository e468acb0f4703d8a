package endtoend

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"trawl.example/trawl/jobs/cli"
	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// manualPage is the path of a Markdown file.
type manualPage string

func manualPages(t *testing.T) []manualPage {
	t.Helper()
	paths, _ := filepath.Glob("docs/*.md")
	if len(paths) == 0 {
		t.Fatal("docs/ has no pages")
	}
	pages := []manualPage{"README.md", "CHANGELOG.md", "bench/README.md"}
	for _, path := range paths {
		pages = append(pages, manualPage(path))
	}
	return pages
}

func (p manualPage) text(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(string(p))
	testkit.Must(t, err)
	return string(text)
}

func (p manualPage) prose(t *testing.T) string {
	t.Helper()
	return fencedBlock.ReplaceAllString(p.text(t), "")
}

func (p manualPage) blocks(t *testing.T, language string) (blocks []string) {
	t.Helper()
	for _, match := range fencedBlock.FindAllStringSubmatch(p.text(t), -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// wantNamed checks that the pages write each name as code, outside their examples.
func wantNamed(t *testing.T, names []string, pages ...manualPage) {
	t.Helper()
	var code []string
	for _, page := range pages {
		code = append(code, captures("`([^`]+)`", page.prose(t))...)
	}
	if len(names) == 0 {
		t.Fatalf("found nothing to look for in %v", pages)
	}
	for _, name := range names {
		if !slices.ContainsFunc(code, regexp.MustCompile(`(^|[^\w-])`+regexp.QuoteMeta(name)+`($|[^\w-])`).MatchString) {
			t.Errorf("%q is not described in %v", name, pages)
		}
	}
}

// captures gives the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// completed makes a whole definition of a fragment, which is YAML without a name.
func completed(source string) string {
	keys := captures(`(?m)^(\w+):`, source)
	if slices.Contains(keys, "name") {
		return source
	}
	for key, value := range map[string]string{
		"name":  "fragment",
		"start": "https://shop.example/",
		"pages": "[{name: rows, items: [{type: product, each: {json: rows}}]}]",
	} {
		if !slices.Contains(keys, key) {
			source += key + ": " + value + "\n"
		}
	}
	return source
}

func TestTheManualsDefinitionsAreValid(t *testing.T) {
	t.Parallel()
	checked := 0
	for _, page := range manualPages(t) {
		for _, block := range page.blocks(t, "yaml") {
			checked++
			if _, err := crawl.Check([]byte(completed(block))); err != nil {
				t.Errorf("%s: %v, in:\n%s", page, err, block)
			}
		}
	}
	if checked == 0 {
		t.Fatal("found no definition")
	}
}

// keysOf lists the keys that a value of the type can have, at any depth.
func keysOf(of reflect.Type, seen map[reflect.Type]bool) (keys []string) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || seen[of] {
		return nil
	}
	seen[of] = true
	for field := range of.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
		keys = append(keys, keysOf(field.Type, seen)...)
	}
	return keys
}

func TestTheManualDescribesEveryKey(t *testing.T) {
	t.Parallel()
	homes := map[string][]manualPage{
		"Start": {"docs/crawling.md"}, "Crawl": {"docs/crawling.md"},
		"Pages": {"docs/extracting.md"}, "Files": {"docs/extracting.md"},
		"Pipeline": {"docs/pipelines.md"}, "Feeds": {"docs/feeds.md"}, "Frontier": {"docs/frontier.md"},
		"Schedules": {"docs/schedules.md"}, "Notify": {"docs/schedules.md"},
	}
	for field := range reflect.TypeFor[model.Definition]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		wantNamed(t, []string{key}, "docs/definition.md")
		if inner := keysOf(field.Type, map[reflect.Type]bool{}); inner != nil {
			wantNamed(t, inner, homes[field.Name]...)
		}
	}
}

func TestTheManualDescribesEveryChoice(t *testing.T) {
	t.Parallel()
	// The error for a name that is like no other lists those that there are.
	for fragment, page := range map[string]manualPage{
		"pipeline: {startup: [zzzzzzzzzzzz]}":                     "docs/pipelines.md",
		"pipeline: {tasks: [zzzzzzzzzzzz]}":                       "docs/pipelines.md",
		"pipeline: {items: [zzzzzzzzzzzz]}":                       "docs/pipelines.md",
		"feeds: [{format: zzzzzzzzzzzz}]":                         "docs/feeds.md",
		"feeds: [{format: csv, postprocess: [zzzzzzzzzzzz]}]":     "docs/feeds.md",
		"feeds: [{uri: 'zzzzzzzzzzzz://host.example/items.csv'}]": "docs/storages.md",
	} {
		_, err := crawl.Check([]byte(completed(fragment + "\n")))
		if err == nil || !strings.Contains(err.Error(), "use one of ") {
			t.Fatalf("%s lists no choices: %v", fragment, err)
		}
		wantNamed(t, strings.Split(captures(`use one of (.*)`, err.Error())[0], ", "), page)
	}
}

// namesInHelp lists the flags, variables and commands of a command, and of those under it.
func namesInHelp(t *testing.T, command string) []string {
	t.Helper()
	var out strings.Builder
	cli.Program{Stdout: &out, Stderr: io.Discard}.Main(t.Context(), strings.Fields(command+" --help"))
	flags, commands, _ := strings.Cut(out.String(), "\nCommands:\n")
	names := slices.Concat(captures(`(?m)^ +(?:-\w, )?(--[\w-]+)`, flags), captures(`\$(TRAWL_\w+)`, flags))
	for _, inner := range captures(`(?m)^  ([\w-]+(?: [\w-]+)?)  `, commands) {
		names = append(append(names, "trawl "+inner), namesInHelp(t, inner)...)
	}
	return names
}

func TestTheManualDescribesTheCommandLine(t *testing.T) {
	t.Parallel()
	const page manualPage = "docs/command-line.md"
	names := slices.Compact(slices.Sorted(slices.Values(namesInHelp(t, ""))))
	wantNamed(t, names, page)
	for _, flag := range captures("[`\\[ ](--[a-z-]+)", page.text(t)) {
		if !slices.Contains(names, flag) {
			t.Errorf("%s describes %s, which no command has", page, flag)
		}
	}
}

func (p manualPage) anchors(t *testing.T) (anchors []string) {
	t.Helper()
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range captures(`(?m)^#+ (.*)`, p.prose(t)) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return anchors
}

func (p manualPage) links(t *testing.T) []string {
	t.Helper()
	return captures(`\]\(([^):]+)\)`, regexp.MustCompile("`[^`]*`").ReplaceAllString(p.prose(t), ""))
}

func TestTheManualsLinksResolve(t *testing.T) {
	t.Parallel()
	contents := manualPage("README.md").links(t)
	for _, page := range manualPages(t) {
		if strings.HasPrefix(string(page), "docs/") && !slices.Contains(contents, string(page)) {
			t.Errorf("the README does not list %s", page)
		}
		for _, link := range page.links(t) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = manualPage(filepath.Join(filepath.Dir(string(page)), file))
			}
			if _, err := os.Stat(string(target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link)
			} else if anchor != "" && !slices.Contains(target.anchors(t), anchor) {
				t.Errorf("%s links to %s, which is no heading", page, link)
			}
		}
	}
}

// A Go example that starts with its path is a whole file of that package.
func TestTheManualsGoExamplesCompile(t *testing.T) {
	t.Parallel()
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	var packages []string
	for _, block := range manualPage("docs/extending.md").blocks(t, "go") {
		for _, path := range captures(`\A// (\S+\.go)\n`, block) {
			overlay.Replace[path] = filepath.Join(t.TempDir(), "example.go")
			testkit.Must(t, os.WriteFile(overlay.Replace[path], []byte(block), 0o600))
			packages = append(packages, "./"+filepath.Dir(path))
		}
	}
	if packages == nil {
		t.Fatal("found no example")
	}
	text, err := json.Marshal(overlay)
	testkit.Must(t, err)
	file := filepath.Join(t.TempDir(), "overlay.json")
	testkit.Must(t, os.WriteFile(file, text, 0o600))
	build := exec.CommandContext(t.Context(), testkit.Program(t, "go"), append([]string{"build", "-overlay", file}, packages...)...)
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
}
