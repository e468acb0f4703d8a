package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"trawl.example/bench/server"
)

const (
	readEvery = 3 * time.Second
	// mostGrowth is how far the last quarter's median may lie above the second's. The first fills the caches.
	mostGrowth = 1.15
)

var gauges = []struct {
	label, metric string
	unit          float64
}{
	{"Goroutines", "go_goroutines", 1},
	{"Open files", "process_open_fds", 1},
	{"Go heap in use, MB", "go_memstats_heap_inuse_bytes", 1e6},
	{"Resident memory, MB", "process_resident_memory_bytes", 1e6},
}

// reading holds a value for each gauge.
type reading []float64

func readMetrics(ctx context.Context, s *server.Server) (readings []reading, err error) {
	for {
		select {
		case <-ctx.Done():
			return readings, nil
		case <-time.After(readEvery):
		}
		latest, err := readGauges(s)
		if err != nil {
			return nil, err
		}
		if readings = append(readings, latest); len(readings)%20 == 0 {
			log.Printf("goroutines, files, heap and resident MB: %.0f", latest)
		}
	}
}

func readGauges(s *server.Server) (values reading, err error) {
	metrics, err := s.Call(http.MethodGet, "/metrics", "")
	if err != nil {
		return nil, err
	}
	for _, gauge := range gauges {
		line := regexp.MustCompile(`(?m)^` + gauge.metric + ` (.+)$`).FindSubmatch(metrics)
		if line == nil {
			return nil, fmt.Errorf("/metrics lacks %s", gauge.metric)
		}
		value, err := strconv.ParseFloat(string(line[1]), 64)
		if err != nil {
			return nil, err
		}
		values = append(values, value/gauge.unit)
	}
	return values, nil
}

// checkGrowth prints each gauge's median for each quarter of the time.
func checkGrowth(readings []reading) (err error) {
	if len(readings) < 4 {
		return errors.New("the time is too short to judge growth")
	}
	fmt.Println("| Median | First quarter | Second | Third | Last |\n|---|--:|--:|--:|--:|")
	for g, gauge := range gauges {
		var medians [4]float64
		for q := range medians {
			medians[q] = median(readings[q*len(readings)/4:(q+1)*len(readings)/4], g)
		}
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %.0f |\n", gauge.label, medians[0], medians[1], medians[2], medians[3])
		if medians[3] > medians[1]*mostGrowth {
			err = errors.Join(err, fmt.Errorf("%s grew", gauge.metric))
		}
	}
	return err
}

func median(readings []reading, gauge int) float64 {
	var values []float64
	for _, r := range readings {
		values = append(values, r[gauge])
	}
	slices.Sort(values)
	return values[len(values)/2]
}
