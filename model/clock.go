package model

import "time"

// WallClock gives a time's digits as UTC, where adding hours ignores daylight saving.
func WallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// InZone reads a time's digits in the zone. An hour that is skipped or repeated keeps
// its digits and takes the standard offset, which time.Date does not promise.
func InZone(t time.Time, zone *time.Location) time.Time {
	const day = 24 * time.Hour
	wall := WallClock(t)
	offsetAt := func(t time.Time) int {
		_, offset := t.In(zone).Zone()
		return offset
	}
	with := func(offset int) time.Time {
		return wall.Add(-time.Duration(offset) * time.Second).In(time.FixedZone("", offset))
	}
	before, after := offsetAt(wall.Add(-day)), offsetAt(wall.Add(day))
	standard, summer := min(before, after), max(before, after)
	if offsetAt(with(standard)) != standard && offsetAt(with(summer)) == summer {
		return with(summer)
	}
	return with(standard)
}
