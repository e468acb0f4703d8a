package crawl

import (
	"fmt"
	"log/slog"
	"sync"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const (
	// The limits hold for each turn of a worker.
	maxLogLines = 10_000
	maxLogRunes = 4000
)

// runLog gathers a run's log lines, from any goroutine, for the next checkpoint.
type runLog struct {
	logger  *slog.Logger
	secrets model.Secrets

	mu    sync.Mutex
	lines []model.LogLine
	count int
}

// clean makes text that came from outside fit to store and show.
func (l *runLog) clean(text string) string {
	return store.Storable(fmt.Sprintf("%.*s", maxLogRunes, model.WithoutPassword(l.secrets.Scrub(text))))
}

func (l *runLog) add(level, message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.count++; l.count > maxLogLines {
		return
	}
	if l.count == maxLogLines {
		level, message = model.LogInfo, "The log is full. Later failures are still listed with the run's requests."
	}
	message = l.clean(message)
	l.lines = append(l.lines, model.LogLine{At: time.Now().UTC(), Level: level, Message: message})
	l.logger.Debug(message, "severity", level)
}

func (l *runLog) waiting() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.lines) > 0
}

func (l *runLog) take() []model.LogLine {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := l.lines
	l.lines = nil
	return lines
}
