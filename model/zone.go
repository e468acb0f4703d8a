package model

import (
	"fmt"
	"strings"
	"time"
)

// LoadZone finds a time zone by its IANA name. The empty name is UTC.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	// Local would mean something else on each machine.
	if err != nil || strings.EqualFold(name, "Local") {
		return nil, fmt.Errorf("%q is not a time zone; write one like Europe/Berlin, America/Chicago or UTC", name)
	}
	return zone, nil
}
