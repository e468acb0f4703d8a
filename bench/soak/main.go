// Soak keeps a server busy with scheduled spiders and viewers of its live pages, against a flaky
// site. It fails if an item is lost or repeated, if the server logs a fault, or if it grows.
//
//	go -C bench run ./soak [-time 20m] [-spiders 20] [-viewers 10] [-trawl BINARY]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"trawl.example/bench/server"
)

var (
	length  = flag.Duration("time", 20*time.Minute, "how long the spiders are scheduled")
	spiders = flag.Int("spiders", 20, "scheduled spiders")
	viewers = flag.Int("viewers", 10, "viewers of live pages")
	binary  = flag.String("trawl", "", "the binary to try; by default it is built")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	folder, err := os.MkdirTemp("", "trawl-soak")
	if err == nil {
		err = soak(folder)
	}
	if err != nil {
		log.Fatalf("%v\nThe data and the server's log are in %s.", err, folder)
	}
	if err := os.RemoveAll(folder); err != nil {
		log.Fatal(err)
	}
}

func soak(folder string) (err error) {
	if *binary == "" {
		*binary = filepath.Join(folder, "trawl")
		if output, err := exec.Command("go", "build", "-C", "..", "-o", *binary, ".").CombinedOutput(); err != nil {
			return fmt.Errorf("build: %w\n%s", err, output)
		}
	}
	site := newFlakySite(*spiders)
	defer site.close()
	s, err := server.Start(*binary, folder, "--max-runs", fmt.Sprint(*spiders))
	if err != nil {
		return err
	}
	defer func() {
		state, stopErr := s.Stop()
		fmt.Printf("the server used %.0f s of CPU\n", (state.UserTime() + state.SystemTime()).Seconds())
		err = errors.Join(err, stopErr)
	}()
	if err := saveSpiders(s, site, true); err != nil {
		return err
	}
	readings, err := watch(s)
	if err != nil {
		return err
	}
	if err := errors.Join(saveSpiders(s, site, false), awaitIdle(s)); err != nil {
		return err
	}
	fmt.Printf("%d requests, of which the site broke %d\n", site.requests.Load(), site.broken.Load())
	return errors.Join(checkRuns(s, site), checkGrowth(readings))
}

// watch keeps the viewers at their pages, and reads the metrics, until the time is up.
func watch(s *server.Server) ([]reading, error) {
	ctx, cancel := context.WithTimeout(context.Background(), *length)
	defer cancel()
	crowd := make([]viewer, *viewers)
	faults := make([]error, *viewers)
	var viewing sync.WaitGroup
	for i := range crowd {
		viewing.Go(func() { faults[i] = crowd[i].browse(ctx, s, i) })
	}
	readings, err := readMetrics(ctx, s)
	cancel()
	viewing.Wait()
	pages, updates := 0, 0
	for _, v := range crowd {
		pages, updates = pages+v.pages, updates+v.updates
	}
	fmt.Printf("%d viewers opened %d pages, and got %d live updates\n", len(crowd), pages, updates)
	return readings, errors.Join(append(faults, err)...)
}
