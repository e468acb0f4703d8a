package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"trawl.example/bench/server"
)

type run struct {
	ID                      int64
	Spider, Status, Message string
}

// checkRuns wants every run to have succeeded, with each product once in the API and once in its delivered files.
func checkRuns(s *server.Server, site *flakySite) error {
	var runs int64
	var faults []error
	for i := range site.shops {
		listed, err := runsOf(s, spiderName(i))
		if err != nil {
			return err
		}
		for _, r := range listed {
			if err := checkRun(s, r); err != nil {
				faults = append(faults, fmt.Errorf("run %d: %w", r.ID, err))
			}
		}
		runs += int64(len(listed))
	}
	fmt.Printf("%d runs of %d items each, %d of them faulty; %d notifications\n", runs, products, len(faults), site.notices.Load())
	if site.notices.Load() < runs {
		faults = append(faults, errors.New("notifications were lost"))
	}
	return errors.Join(faults...)
}

func runsOf(s *server.Server, spider string) (all []run, err error) {
	for cursor := int64(0); ; cursor = all[len(all)-1].ID {
		body, err := s.Call(http.MethodGet, fmt.Sprintf("/api/v1/runs?spider=%s&cursor=%d", spider, cursor), "")
		if err != nil {
			return nil, err
		}
		var page []run
		if err := json.Unmarshal(body, &page); err != nil {
			return nil, err
		}
		if all = append(all, page...); len(all) == 0 {
			return nil, fmt.Errorf("%s never ran", spider)
		} else if len(page) == 0 {
			return all, nil
		}
	}
}

func checkRun(s *server.Server, r run) error {
	if r.Status != "succeeded" {
		return fmt.Errorf("%s: %s", r.Status, r.Message)
	}
	stored, err := s.Call(http.MethodGet, fmt.Sprintf("/api/v1/runs/%d/items", r.ID), "")
	if err != nil {
		return err
	}
	delivered, err := readAll(filepath.Join(s.Data, "exports", r.Spider, fmt.Sprint(r.ID)))
	return errors.Join(err, eachOnce("the API", stored), eachOnce("the files", delivered))
}

func readAll(folder string) (all []byte, err error) {
	files, err := os.ReadDir(folder)
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(folder, file.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, content...)
	}
	return all, err
}

func eachOnce(where string, lines []byte) error {
	seen := map[int]bool{}
	for line := range bytes.Lines(lines) {
		var item struct{ ID int }
		if err := json.Unmarshal(line, &item); err != nil {
			return err
		}
		if seen[item.ID] {
			return fmt.Errorf("product %d is twice in %s", item.ID, where)
		}
		seen[item.ID] = true
	}
	if len(seen) != products {
		return fmt.Errorf("%d of %d products are in %s", len(seen), products, where)
	}
	return nil
}
