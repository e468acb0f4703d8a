package editor

import (
	"crypto/rand"
	"slices"
	"sync"
	"sync/atomic"

	"trawl.example/trawl/jobs/extract/propose"
	"trawl.example/trawl/model"
	view "trawl.example/trawl/templates/editor"
)

// How much the server holds of fetched pages. Past either, the page unused for longest goes, and is fetched again if need be.
const (
	mostSnapshots     = 200
	mostSnapshotBytes = 128 << 20
)

// snapshot is a page fetched for the editor, which only the user who fetched it may see.
type snapshot struct {
	id   string
	user int64
	// request has its URL as it was asked for.
	request  model.Request
	response *model.Response
	proposal propose.Proposal
	// fetching is how the page's styles and images are fetched.
	fetching model.Definition
	assets   atomic.Int64
}

func (s *snapshot) view() *view.Snapshot { return &view.Snapshot{ID: s.id, URL: s.response.URL} }

// snapshots is safe for concurrent use.
type snapshots struct {
	mutex sync.Mutex
	// held has the last used at its end.
	held  []*snapshot
	bytes int
}

func (s *snapshots) add(added *snapshot) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	added.id = rand.Text()
	s.held, s.bytes = append(s.held, added), s.bytes+len(added.response.Body)
	for len(s.held) > mostSnapshots || len(s.held) > 1 && s.bytes > mostSnapshotBytes {
		s.bytes -= len(s.held[0].response.Body)
		s.held = slices.Delete(s.held, 0, 1)
	}
}

func (s *snapshots) get(id string, user int64) *snapshot {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	i := slices.IndexFunc(s.held, func(held *snapshot) bool { return held.id == id && held.user == user })
	if i < 0 {
		return nil
	}
	found := s.held[i]
	s.held = append(slices.Delete(s.held, i, i+1), found)
	return found
}
