package main

import (
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"trawl.example/bench/server"
)

//go:embed spider.yaml
var spiderBody string

func spiderName(i int) string { return fmt.Sprintf("shop-%02d", i) }

func saveSpiders(s *server.Server, site *flakySite, scheduled bool) error {
	for i, shop := range site.shops {
		head := fmt.Sprintf("name: %s\nparams: {site: %q}\nschedules: [{every: 20s, jitter: 10s, enabled: %t}]\n", spiderName(i), shop.URL, scheduled)
		if _, err := s.Call(http.MethodPut, "/api/v1/spiders/"+spiderName(i), head+spiderBody); err != nil {
			return err
		}
	}
	return nil
}

var workLeft = regexp.MustCompile(`(?m)^trawl_(runs\{status="(queued|running)"\}|notifications_waiting) [1-9]`)

// awaitIdle waits for the last runs and notifications.
func awaitIdle(s *server.Server) error {
	for range 120 {
		if metrics, err := s.Call(http.MethodGet, "/metrics", ""); err != nil || !workLeft.Match(metrics) {
			return err
		}
		time.Sleep(time.Second)
	}
	return errors.New("the server is still busy two minutes after its schedules were switched off")
}
