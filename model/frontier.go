package model

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits of a frontier.
const (
	MaxFrontierName = 255
	// MaxLinkSize bounds a link's fingerprint and data together.
	MaxLinkSize = 1 << 20
	// MaxLinkAttempts is how many runs may fail on a link before it is set aside.
	MaxLinkAttempts = 3
)

// LinkState is where a link of a frontier stands.
type LinkState string

// The states of a link.
const (
	LinkQueued LinkState = "queued"
	// LinkLeased is read by a run that has not yet finished its page.
	LinkLeased LinkState = "leased"
	// LinkFailed is set aside until somebody queues it again.
	LinkFailed LinkState = "failed"
	LinkDone   LinkState = "done"
)

// Link is an entry of a frontier's slot. The JSON names are those of the Hub Crawl Frontier protocol.
type Link struct {
	// Fingerprint is the link's URL, though the protocol allows any text.
	Fingerprint string `json:"fp"`
	// QueueData comes back as page.data. FingerprintData stays after the link is done.
	QueueData       json.RawMessage `json:"qdata,omitempty"`
	FingerprintData json.RawMessage `json:"fdata,omitempty"`
	// Priority is lower for links that are read sooner.
	Priority int64 `json:"p,omitempty"`
	// Identity stands in for Fingerprint in telling repeats, as the canonical form of a URL does.
	Identity string `json:"-"`
}

// Check refuses a link that a frontier cannot hold.
func (l *Link) Check() error {
	if l.Fingerprint == "" {
		return Refuse(ErrBadInput, "a link needs a fingerprint (fp)")
	}
	if size := len(l.Fingerprint) + len(l.QueueData) + len(l.FingerprintData); size > MaxLinkSize {
		return Refuse(ErrBadInput, "a link and its data take %d bytes, and the limit is %s", size, Size(MaxLinkSize))
	}
	return nil
}

// LinkPlace is where a link stands in its slot's queue. Seq is never 0.
type LinkPlace struct {
	Priority int64
	Seq      int64
}

// StoredLink is a link in a slot.
type StoredLink struct {
	Link
	SlotID int64
	Seq    int64
	// Attempts counts the runs that failed on the link, and Error is the last one's cause.
	Attempts int
	Error    string
}

// Place gives the link's place, from which a listing can go on.
func (l *StoredLink) Place() LinkPlace { return LinkPlace{l.Priority, l.Seq} }

// LinkCounts counts links by their state.
type LinkCounts struct {
	Queued int64 `json:"queued"`
	Leased int64 `json:"leased"`
	Done   int64 `json:"done"`
	Failed int64 `json:"failed"`
}

// FrontierSummary is a frontier with the totals of its slots.
type FrontierSummary struct {
	Name       string `json:"name"`
	Slots      int64  `json:"slots"`
	LinkCounts `gorm:"embedded"`
}

// Slot is one queue of a frontier.
type Slot struct {
	ID         int64  `json:"-"`
	Name       string `json:"name"`
	LinkCounts `gorm:"embedded"`
	// RunID is the run that holds the slot, or 0.
	RunID int64 `json:"run,omitempty"`
}

// CheckFrontierName refuses a name for a frontier or a slot that could not be one part of a URL's path.
func CheckFrontierName(name string) error {
	if strings.Trim(name, ".") == "" || len(name) > MaxFrontierName || !utf8.ValidString(name) ||
		strings.ContainsFunc(name, func(r rune) bool { return r == '/' || unicode.IsControl(r) }) {
		return Refuse(ErrBadInput, "%.60q cannot name a frontier or slot; use 1 to %d characters, and no slash", name, MaxFrontierName)
	}
	return nil
}
