package jobs

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"trawl.example/trawl/model/store"
)

// Metrics serves Prometheus metrics. Trawl's own come from the database, so every server gives the same.
func (s *Service) Metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s.Store}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type collector struct{ store *store.Store }

// Describe describes nothing in advance, which Prometheus allows.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTime)
	defer cancel()
	gauge := func(name, help string, value int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("trawl_"+name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	vitals, err := c.store.Vitals(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	for status, count := range vitals.Runs {
		gauge("runs", "Runs that are kept, by status.", count, prometheus.Labels{"status": string(status)})
	}
	gauge("workers", "Workers that are alive.", vitals.Workers, nil)
	gauge("notifications_waiting", "Notifications that are yet to be sent.", vitals.Notices, nil)
	for _, spider := range vitals.Spiders {
		labels := prometheus.Labels{"spider": spider.Name}
		gauge("last_run_pages", "Pages of the spider's newest run, live while it runs.", spider.Pages, labels)
		gauge("last_run_items", "Items of the spider's newest run, live while it runs.", spider.Items, labels)
		gauge("last_run_errors", "Pages that the spider's newest run lost.", spider.Errors, labels)
		if spider.SucceededAt != nil {
			gauge("last_success_timestamp_seconds", "When the spider last succeeded.", spider.SucceededAt.Unix(), labels)
		}
	}
}
