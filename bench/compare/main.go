// Compare runs workloads with Trawl and with Colly in turn, checks every output
// against the site's /expected.jsonl, and prints the medians as a table.
//
//	go -C bench run ./compare [-pairs N] [-layouts FOLDER] [-scrapy PYTHON] [WORKLOAD...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

var (
	pairs   = flag.Int("pairs", 5, "how often each program runs")
	layouts = flag.String("layouts", "../../shared/data/pages", "folder of saved .html pages")
	scrapy  = flag.String("scrapy", "", "a Python that has Scrapy, to run that once too")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := compare(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func compare(names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "trawl-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	for _, args := range [][]string{{"-o", folder, "./site", "./colly"}, {"-C", "..", "-o", filepath.Join(folder, "trawl"), "."}} {
		if output, err := exec.Command("go", append([]string{"build"}, args...)...).CombinedOutput(); err != nil {
			return fmt.Errorf("build: %w\n%s", err, output)
		}
	}
	fmt.Println("| Workload | Trawl | CPU | Memory | Colly | Memory | Colly ÷ Trawl | Scrapy |\n|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, w := range chosen {
		row, err := measure(folder, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		fmt.Println(row)
	}
	return nil
}

func choose(names []string) ([]workload, error) {
	chosen := slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool {
		return !slices.Contains(names, w.name) && (w.optional || len(names) > 0)
	})
	if len(chosen) < len(names) {
		return nil, errors.New("a workload is not known; bench/README.md lists them")
	}
	return chosen, nil
}
