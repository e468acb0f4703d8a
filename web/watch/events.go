package watch

import (
	"bytes"
	"net/http"
	"time"
)

const (
	// Recheck is the longest that a page's stream lasts before its viewer must show their session again.
	Recheck = 45 * time.Second
	// patience is how long a viewer may take to read one event before it is dropped.
	patience = 10 * time.Second
)

// Events writes server-sent events.
type Events struct {
	w http.ResponseWriter
}

// NewEvents sets the headers of a stream. They are sent with its first event.
func NewEvents(w http.ResponseWriter) Events {
	w.Header().Set("Content-Type", "text/event-stream")
	// Without this, nginx holds events back until it has many.
	w.Header().Set("X-Accel-Buffering", "no")
	return Events{w}
}

// Send writes one event at once. An error means that the viewer has gone.
func (e Events) Send(name string, data []byte) error {
	// In a stream a lone carriage return ends a line too, and would let data pose as another field.
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	event := bytes.NewBufferString("retry: 1000\nevent: " + name + "\ndata: ")
	event.Write(bytes.ReplaceAll(data, []byte("\n"), []byte("\ndata: ")))
	event.WriteString("\n\n")

	control := http.NewResponseController(e.w)
	if err := control.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if _, err := event.WriteTo(e.w); err != nil {
		return err
	}
	if err := control.Flush(); err != nil {
		return err
	}
	return control.SetWriteDeadline(time.Time{})
}
