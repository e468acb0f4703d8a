package model

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Duration is a length of time, written as 500ms, 90s or 1h30m.
type Duration time.Duration

// Std converts to the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

func (d Duration) String() string {
	text := d.Std().String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText writes the form that UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// unclearDuration finds 1 30s, and a lone 1M, which may mean a month.
var unclearDuration = regexp.MustCompile(`\d\s+\d|^\s*\d+\s*M\s*$`)

// UnmarshalText reads a duration, ignoring spaces and letter case.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(string(text)), "")))
	if err != nil || parsed < 0 || unclearDuration.Match(text) {
		return fmt.Errorf("%q is not a duration; write it like 500ms, 90s, 1h30m or 48h", text)
	}
	*d = Duration(parsed)
	return nil
}

// Size is a number of bytes, written plainly or with a unit such as MB or MiB.
type Size int64

func (s Size) String() string {
	units := []struct {
		name  string
		bytes Size
	}{{"GiB", 1 << 30}, {"GB", 1e9}, {"MiB", 1 << 20}, {"MB", 1e6}, {"kB", 1e3}, {"KiB", 1 << 10}}
	for _, unit := range units {
		if s > 0 && s%unit.bytes == 0 {
			return strconv.FormatInt(int64(s/unit.bytes), 10) + unit.name
		}
	}
	return strconv.FormatInt(int64(s), 10)
}

// MarshalText writes the exact size in the form that UnmarshalText reads.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// unclearSize finds 1,5MB and 1,500MB, which read the comma differently, and 10.000 bytes.
var unclearSize = regexp.MustCompile(`(?i),|\.\d{3}\s*b?\s*$`)

// UnmarshalText reads a size in any letter case.
func (s *Size) UnmarshalText(text []byte) error {
	parsed, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	if err != nil || parsed > math.MaxInt64 || unclearSize.Match(text) {
		return fmt.Errorf("%q is not a size; write it like 500kB, 1.5MB or 64MiB, with no comma or thousands mark", text)
	}
	*s = Size(parsed)
	return nil
}
