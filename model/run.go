package model

import (
	"encoding/json"
	"slices"
	"time"
)

// Status is where a run stands.
type Status string

// The statuses of a run.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Paused    Status = "paused"
	Succeeded Status = "succeeded"
	Partial   Status = "partial"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Ended reports whether the run will never crawl again.
func (s Status) Ended() bool { return s != Queued && s != Running && s != Paused }

// Reasons why a run stopped.
const (
	ReasonFinished    = "finished"
	ReasonEmpty       = "empty"
	ReasonUnreachable = "unreachable"
	ReasonValidation  = "validation"
	ReasonDefinition  = "definition"
	ReasonFeedClash   = "feed_exists"
	ReasonFeedFolder  = "feed_unwritable"
	ReasonPipeline    = "pipeline"
	ReasonCancelled   = "cancelled"
	ReasonPaused      = "paused"
	ReasonInterrupted = "interrupted"
	ReasonDiskFull    = "disk_full"
	ReasonCrashed     = "crashed"
	ReasonError       = "error"
	ReasonFrontier    = "frontier"
	// ReasonOverlap marks a queued run that waits for an earlier run of its spider to end.
	ReasonOverlap = "overlap"
)

// A crawl limit that stops a run gives its own key as the reason.
const (
	ReasonMaxPages    = "max_pages"
	ReasonMaxItems    = "max_items"
	ReasonMaxDepth    = "max_depth"
	ReasonMaxDuration = "max_duration"
)

// LimitReasons lists the reasons that crawl limits give.
var LimitReasons = []string{ReasonMaxPages, ReasonMaxItems, ReasonMaxDepth, ReasonMaxDuration}

// RunKind says what a run is for. Only a crawl can be complete.
type RunKind string

// The kinds of run.
const (
	KindCrawl RunKind = "crawl"
	// KindTest reads ten pages and delivers nothing.
	KindTest RunKind = "test"
	// KindRetry fetches only the pages that failed in the parent run.
	KindRetry RunKind = "retry"
	// KindFollowUp reads the frontier after the parent run.
	KindFollowUp RunKind = "follow_up"
)

// Origin says what started a run.
type Origin string

// The origins of a run. A server never adopts a run from the command line.
const (
	FromCommandLine Origin = "command_line"
	FromUser        Origin = "user"
	FromSchedule    Origin = "schedule"
	FromRun         Origin = "run"
)

// Control is an order that a run's worker has yet to obey.
type Control string

// The orders that a running run can be given.
const (
	ControlPause  Control = "pause"
	ControlCancel Control = "cancel"
)

// Run is one crawl of a spider.
type Run struct {
	ID     int64  `json:"id"`
	Spider string `json:"spider"`
	Status Status `json:"status"`
	Reason string `json:"reason"`
	// Message is the status as a sentence, with its cause or what the run waits for.
	Message  string  `json:"message"`
	Kind     RunKind `json:"kind"`
	Origin   Origin  `json:"origin"`
	ParentID *int64  `json:"parent_id,omitempty"`

	// Definition is the text that the run follows, whatever happens to the spider.
	Definition string `json:"-"`
	// Params holds every param, with this run's overrides applied.
	Params  Object     `json:"params" gorm:"serializer:json"`
	Options RunOptions `json:"options,omitzero" gorm:"serializer:json"`

	Counters `gorm:"embedded"`

	Complete bool `json:"complete"`
	// Incomplete says why an ended run is not complete.
	Incomplete string `json:"incomplete,omitempty"`
	// Drift says what fell sharply against recent good runs.
	Drift string `json:"drift,omitempty"`

	Batches []Batch `json:"batches"`
	Report  Report  `json:"report" gorm:"serializer:json"`

	CreatedAt time.Time  `json:"created_at"`
	StartedAt *time.Time `json:"started_at,omitempty"`
	EndedAt   *time.Time `json:"ended_at,omitempty"`

	Control Control `json:"control,omitempty"`
	Worker  string  `json:"worker,omitempty"`
	// LeaseToken grows each time a worker takes the run; only its holder may write.
	LeaseToken int64      `json:"-"`
	LeaseUntil *time.Time `json:"-"`
	// Crashes counts the takeovers since the run last finished a page.
	Crashes int `json:"-"`
}

// AwaitRoom marks the run as stopped by a full disk.
func (r *Run) AwaitRoom() {
	r.Status, r.Reason = Queued, ReasonDiskFull
	r.Message = "The disk is full. The run goes on from its last checkpoint once there is room."
}

// MarshalJSON leaves out the passwords that were typed into params and feed URIs.
func (r Run) MarshalJSON() ([]byte, error) {
	type plain Run
	r.Params, r.Options.Feeds = WithoutPasswords(r.Params), slices.Clone(r.Options.Feeds)
	for i := range r.Options.Feeds {
		r.Options.Feeds[i].URI = WithoutPassword(r.Options.Feeds[i].URI)
	}
	return json.Marshal(plain(r))
}

// RunOptions are the choices made when a run was started.
type RunOptions struct {
	Feeds   []CommandLineFeed `json:"feeds,omitempty"`
	Offline bool              `json:"offline,omitempty"`
	// Now fixes the clock that pipelines and scripts see.
	Now *time.Time `json:"now,omitempty"`
	// Folder is where the relative paths of a command-line run start.
	Folder string `json:"folder,omitempty"`
}

// Counters are a run's totals as of its last checkpoint.
type Counters struct {
	// Pages counts the responses that were read.
	Pages int64 `json:"pages"`
	// Items counts what left the pipelines.
	Items int64 `json:"items"`
	// Errors counts the pages lost to an error.
	Errors int64 `json:"errors"`
	// Extracted counts items before the pipelines.
	Extracted int64 `json:"extracted"`
	// Pending counts the requests queued or in flight.
	Pending int64 `json:"pending"`
	// Stored counts the links sent to the frontier, known to it or not.
	Stored     int64 `json:"stored"`
	Gone       int64 `json:"gone"`
	Barred     int64 `json:"barred"`
	Duplicates int64 `json:"duplicates"`
	Offsite    int64 `json:"offsite"`
	Retries    int64 `json:"retries"`
	Bytes      int64 `json:"bytes"`
}

// Visits counts the requests that have an outcome.
func (c Counters) Visits() int64 { return c.Pages + c.Errors + c.Gone + c.Barred }

// Sample is a run's totals at one moment, for its rate chart.
type Sample struct {
	RunID int64 `json:"-"`
	// Second counts the time that the run has spent crawling.
	Second int64 `json:"second"`
	Pages  int64 `json:"pages"`
	Items  int64 `json:"items"`
	Errors int64 `json:"errors"`
}

// The levels of a log line, spelt as log/slog reads them.
const (
	LogInfo    = "info"
	LogWarning = "warn"
	LogError   = "error"
)

// LogLine is one line of a run's log.
type LogLine struct {
	ID      int64     `json:"id"`
	RunID   int64     `json:"-"`
	At      time.Time `json:"at"`
	Level   string    `json:"level"`
	Message string    `json:"message"`
}
