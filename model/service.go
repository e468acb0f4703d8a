package model

import "time"

// Retention says how long each kind of data is kept after its run ends. Zero is for ever.
type Retention struct {
	Runs  Duration `json:"runs"`
	Items Duration `json:"items"`
	// Logs covers a run's log and its request list.
	Logs Duration `json:"logs"`
	// Cache counts from when a page was stored.
	Cache Duration `json:"cache"`
	// Files covers batches and downloads in Trawl's own storage.
	Files Duration `json:"files"`
}

// RunPart is a part of a run that retention can remove while the run stays.
type RunPart string

// The parts of a run that expire by themselves.
const (
	PartItems RunPart = "items"
	PartLogs  RunPart = "logs"
	PartFiles RunPart = "files"
)

// Usage is the room that one kind of data takes.
type Usage struct {
	// Kind is database, files or exports; or items, logs or cache, which are parts of the database.
	Kind  string `json:"kind"`
	Bytes int64  `json:"bytes"`
}

// Loss counts what goes when a spider is deleted.
type Loss struct {
	Runs int64 `json:"runs"`
	// Active counts the runs that would be cancelled.
	Active      int64 `json:"active"`
	Items       int64 `json:"items"`
	Batches     int64 `json:"batches"`
	Undelivered int64 `json:"undelivered"`
	Versions    int64 `json:"versions"`
}

// Worker is a process that takes runs: trawl serve or trawl worker.
type Worker struct {
	Name      string    `json:"name" gorm:"primaryKey"`
	Version   string    `json:"version"`
	MaxRuns   int       `json:"max_runs"`
	StartedAt time.Time `json:"started_at"`
	SeenAt    time.Time `json:"seen_at"`
	Alive     bool      `json:"alive" gorm:"-"`
	Runs      []Run     `json:"runs" gorm:"-"`
}

// Timer is an enabled schedule of a saved spider, with its next time.
type Timer struct {
	ID       int64
	SpiderID int64
	// Spider is the name of the spider that the timer starts.
	Spider string `gorm:"->"`
	// Schedule has the spider's time zone unless it names its own.
	Schedule Schedule `gorm:"serializer:json"`
	// Follows repeats Schedule.After for queries. A timer that follows a spider has no times.
	Follows string
	// Since is when this timing was first saved. An interval counts from it.
	Since time.Time
	// DueAt is the schedule's next time, and FireAt is that time with its jitter.
	DueAt  *time.Time
	FireAt *time.Time
}

// Firing is a run that a schedule will start.
type Firing struct {
	Spider   string    `json:"spider"`
	At       time.Time `json:"at"`
	Schedule Schedule  `json:"schedule"`
}

// Notice is one notification of one event.
type Notice struct {
	ID    int64
	RunID int64
	// BatchID is 0 unless the event is a batch.
	BatchID int64
	Event   string
	// Rule is the index in the notify list of the run's definition.
	Rule     int
	Attempts int
	// DueAt is the time of the next attempt. It is nil once the notice is sent or given up.
	DueAt *time.Time
}
