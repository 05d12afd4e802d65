package admin

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Metrics holds the per-process counters. It implements [pipeline.Observer].
type Metrics struct {
	stageSeconds, retries *prometheus.CounterVec
}

// NewMetrics returns Metrics with all counters at zero.
func NewMetrics() *Metrics {
	m := &Metrics{
		stageSeconds: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fccimport_stage_seconds_total", Help: "Time that this process has spent in each stage. Stages overlap.",
		}, []string{"kind", "stage"}),
		retries: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fccimport_retries_total", Help: "Transient errors that this process has retried.",
		}, []string{"kind"}),
	}
	// Initialize each series to 0, because Prometheus does not count its first sample as an increase.
	for _, kind := range model.Kinds() {
		m.retries.WithLabelValues(string(kind))
	}
	return m
}

// ObserveDuration adds duration to the total time of stage.
func (m *Metrics) ObserveDuration(kind model.Kind, stage string, duration time.Duration) {
	m.stageSeconds.WithLabelValues(string(kind), stage).Add(duration.Seconds())
}

// ObserveRetry increments the retry counter of kind.
func (m *Metrics) ObserveRetry(kind model.Kind) { m.retries.WithLabelValues(string(kind)).Inc() }

func (m *Metrics) newHandler(service *pipeline.Service, log *slog.Logger) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.stageSeconds, m.retries, statusCollector{service, log},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
