package model

import "time"

// Spider is a saved definition.
type Spider struct {
	ID          int64  `json:"-"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// Source is the definition as typed, comments and all.
	Source string `json:"-"`
	// Version counts saves from 1. An edit names the version that it started from.
	Version   int64        `json:"version"`
	Feeds     []SpiderFeed `json:"feeds"`
	CreatedAt time.Time    `json:"created_at"`
	UpdatedAt time.Time    `json:"updated_at"`
}

// SpiderFeed is a feed of a saved spider, for lists that need not parse definitions.
type SpiderFeed struct {
	ID       int64  `json:"-"`
	SpiderID int64  `json:"-"`
	Name     string `json:"name"`
	// URI has no password in it.
	URI         string       `json:"uri,omitempty"`
	Format      string       `json:"format"`
	Filter      Filter       `json:"filter,omitzero" gorm:"embedded;embeddedPrefix:filter_"`
	Batch       Triggers     `json:"batch,omitzero" gorm:"embedded;embeddedPrefix:batch_"`
	Postprocess []FeedPlugin `json:"postprocess,omitempty"`
}

// FeedPlugin is a post-processing step of a saved feed, in the order of its ID.
type FeedPlugin struct {
	ID           int64 `json:"-"`
	SpiderFeedID int64 `json:"-"`
	Plugin       `gorm:"embedded"`
}

// SpiderVersion is one save in a spider's history.
type SpiderVersion struct {
	SpiderID  int64     `json:"-"`
	Version   int64     `json:"version"`
	Source    string    `json:"source"`
	Author    string    `json:"author"`
	CreatedAt time.Time `json:"created_at"`
}
