package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// usage is what one whole process took.
type usage struct {
	wall, cpu time.Duration
	megabytes int64
}

// bench is a workload with its site running.
type bench struct {
	workload
	programs, site, source string
	expected               digest
}

func measure(programs string, w workload) (string, error) {
	b := bench{workload: w, programs: programs}
	stop, err := b.startSite()
	if err != nil {
		return "", err
	}
	defer stop()
	text, err := os.ReadFile(w.spider + ".yaml")
	if err != nil {
		return "", err
	}
	b.source = w.definition(string(text), b.site)
	if b.expected, err = b.expect(); err != nil {
		return "", err
	}
	var trawl, colly []usage
	for range *pairs {
		if err := b.attempt(&trawl, b.trawl); err != nil {
			return "", fmt.Errorf("trawl: %w", err)
		}
		if w.peer == "" {
			continue
		}
		if err := b.attempt(&colly, b.peerCommand(filepath.Join(programs, "colly"))); err != nil {
			return "", fmt.Errorf("colly: %w", err)
		}
	}
	python, err := b.scrapy()
	return b.row(trawl, colly) + python + " |", err
}

func (b *bench) startSite() (stop func(), err error) {
	args := strings.Fields(b.workload.site + " -life 2h")
	if b.layouts {
		args = append(args, "-layouts", *layouts)
	}
	site := exec.Command(filepath.Join(b.programs, "site"), args...)
	site.Stderr = os.Stderr
	out, err := site.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := site.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = site.Process.Kill()
		_ = site.Wait()
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		stop()
		return nil, errors.New("the site did not start")
	}
	b.site = strings.TrimSpace(line)
	return stop, nil
}

// attempt runs a crawl in a new folder, and counts it only if its output is right.
func (b *bench) attempt(into *[]usage, crawl func(folder string) (usage, error)) error {
	folder, err := os.MkdirTemp(b.programs, "run")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	used, err := crawl(folder)
	if err != nil {
		return err
	}
	*into = append(*into, used)
	return b.check(filepath.Join(folder, b.output()))
}

func (b *bench) trawl(folder string) (usage, error) {
	if b.dashboard {
		return b.serve(folder)
	}
	if err := os.WriteFile(filepath.Join(folder, "spider.yaml"), []byte(b.source), 0o600); err != nil {
		return usage{}, err
	}
	args := []string{"run", "spider.yaml", "--data", "data"}
	if b.extra == validateAndDiff {
		// The timed run has a baseline to compare with.
		if _, err := timed(folder, filepath.Join(b.programs, "trawl"), args...); err != nil {
			return usage{}, err
		}
	}
	if b.extra != cheapAsCSV {
		args = append(args, "-o", b.output())
	}
	return timed(folder, filepath.Join(b.programs, "trawl"), args...)
}

func (b *bench) peerCommand(program string, first ...string) func(string) (usage, error) {
	args := slices.Concat(first, []string{b.peer, b.output(), strconv.Itoa(b.perHost())}, b.startURLs(b.site))
	return func(folder string) (usage, error) { return timed(folder, program, args...) }
}

func (b *bench) scrapy() (string, error) {
	if *scrapy == "" || !slices.Contains([]string{"layouts", "small", "api", "slow", "start"}, b.name) {
		return "", nil
	}
	script, err := filepath.Abs("scrapy_shop.py")
	if err != nil {
		return "", err
	}
	var used []usage
	if err := b.attempt(&used, b.peerCommand(*scrapy, script)); err != nil {
		return "", fmt.Errorf("scrapy: %w", err)
	}
	return b.seconds(used[0].wall), nil
}

func timed(folder, program string, args ...string) (usage, error) {
	command := exec.Command(program, args...)
	command.Dir = folder
	began := time.Now()
	output, err := command.CombinedOutput()
	if err != nil {
		return usage{}, fmt.Errorf("%w\n%s", err, output)
	}
	return usageOf(command.ProcessState, time.Since(began)), nil
}

func usageOf(state *os.ProcessState, wall time.Duration) usage {
	return usage{wall, state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss * 1024 / 1e6}
}

func median[T cmp.Ordered](count int, value func(i int) T) T {
	values := make([]T, count)
	for i := range values {
		values[i] = value(i)
	}
	slices.Sort(values)
	return values[count/2]
}

func middle(runs []usage) usage {
	return usage{
		median(len(runs), func(i int) time.Duration { return runs[i].wall }),
		median(len(runs), func(i int) time.Duration { return runs[i].cpu }),
		median(len(runs), func(i int) int64 { return runs[i].megabytes }),
	}
}

func (b *bench) seconds(wall time.Duration) string {
	if b.limit > 0 {
		return fmt.Sprintf("%.2f s (%.3f× the limit)", wall.Seconds(), wall.Seconds()/b.limit.Seconds())
	}
	return fmt.Sprintf("%.2f s", wall.Seconds())
}

func (b *bench) row(trawl, colly []usage) string {
	ours := middle(trawl)
	row := fmt.Sprintf("| %s | %s | %.2f s | %d MB | ", b.name, b.seconds(ours.wall), ours.cpu.Seconds(), ours.megabytes)
	if len(colly) == 0 {
		return row + "| | | "
	}
	theirs := middle(colly)
	ratio := median(len(colly), func(i int) float64 { return colly[i].wall.Seconds() / trawl[i].wall.Seconds() })
	return row + fmt.Sprintf("%s | %d MB | %.2f× | ", b.seconds(theirs.wall), theirs.megabytes, ratio)
}
