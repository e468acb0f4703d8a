package model

import "time"

// BatchState is how far a batch has come.
type BatchState string

// The states of a batch.
const (
	BatchOpen       BatchState = "open"
	BatchHeld       BatchState = "held"
	BatchDelivering BatchState = "delivering"
	BatchDelivered  BatchState = "delivered"
	BatchFailed     BatchState = "failed"
)

// Batch is one file of a feed.
type Batch struct {
	ID     int64  `json:"id"`
	RunID  int64  `json:"run"`
	Feed   string `json:"feed"`
	Number int    `json:"number"`
	// URI is where the file goes, with no password or secret in it.
	URI    string `json:"uri"`
	Items  int64  `json:"items"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256" gorm:"column:sha256"`
	// Trigger is what closed the batch: items, size, duration, when or end.
	Trigger string     `json:"trigger"`
	State   BatchState `json:"state"`
	// Note says why the batch is held, or why its delivery failed.
	Note string `json:"note,omitempty"`
	// Filename is the name to download it under.
	Filename string `json:"filename"`

	// FileKey names the file in Trawl's own storage. It is empty while the batch
	// is open, and when post-processing failed.
	FileKey string `json:"-"`
	// The batch holds the accepted records from FromIndex up to, but not including, ToIndex.
	FromIndex int64 `json:"-"`
	ToIndex   int64 `json:"-"`

	// OpenedAt is when the first item came, and is the batch_time of the URI.
	OpenedAt    time.Time  `json:"opened_at"`
	ClosedAt    *time.Time `json:"closed_at,omitempty"`
	DeliveredAt *time.Time `json:"delivered_at,omitempty"`
}

// FeedCounts say what a feed has done with a run's items.
type FeedCounts struct {
	Accepted int64 `json:"accepted"`
	Rejected int64 `json:"rejected"`
	// Errors counts the items that the filter, a trigger or the format failed on.
	Errors int64 `json:"errors"`
	// FirstError is the first of those failures.
	FirstError string `json:"first_error,omitempty"`
	// Warnings say how values had to change their shape to fit the format.
	Warnings []string `json:"warnings,omitempty" gorm:"serializer:json"`
}

// FeedStats is one feed of a run, with its open batch counted.
type FeedStats struct {
	RunID      int64  `json:"-" gorm:"primaryKey"`
	Feed       string `json:"feed" gorm:"primaryKey"`
	FeedCounts `gorm:"embedded"`
	Settled    FeedMark `json:"-" gorm:"serializer:json"`
}

// FeedMark is where a feed stood when it last had no open batch. It resumes from there.
type FeedMark struct {
	// Cursor is the index of the next record to read.
	Cursor int64 `json:"cursor"`
	// Batches counts the closed batches, the last of which opened at LastOpened.
	Batches    int        `json:"batches"`
	LastOpened time.Time  `json:"last_opened"`
	Counts     FeedCounts `json:"counts"`
	// Lease is the token of the last worker to save. It had removed what those before it left.
	Lease int64 `json:"lease"`
}
