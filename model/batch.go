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

	// The batch holds the accepted records from FromIndex up to, but not including, ToIndex.
	FromIndex int64 `json:"-"`
	ToIndex   int64 `json:"-"`

	OpenedAt    time.Time  `json:"opened_at"`
	ClosedAt    *time.Time `json:"closed_at,omitempty"`
	DeliveredAt *time.Time `json:"delivered_at,omitempty"`
}
