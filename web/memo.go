package web

import "sync"

// memoSize is small because a definition may take megabytes.
const memoSize = 16

// memo keeps what is slow to work out and never changes, such as a parsed definition with
// a long list of URLs, so that a live page does not work it out for every update.
type memo[Key comparable, Value any] struct {
	mu     sync.Mutex
	values map[Key]Value
}

func (m *memo[Key, Value]) get(key Key, work func() (Value, error)) (Value, error) {
	m.mu.Lock()
	value, known := m.values[key]
	m.mu.Unlock()
	if known {
		return value, nil
	}
	value, err := work()
	if err != nil {
		return value, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil || len(m.values) == memoSize {
		m.values = map[Key]Value{}
	}
	m.values[key] = value
	return value, nil
}
