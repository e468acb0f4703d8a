package script

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/itchyny/timefmt-go"
	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/timetext"
	"trawl.example/trawl/model"
)

// timeModule is Starlark's own, on the spider's clock, with Python's layouts.
func timeModule() starlark.Value {
	module := newModule("time", nil)
	maps.Copy(module.Members, startime.Module.Members)
	maps.Copy(module.Members, members(map[string]native{
		"now": now, "time": newTime, "from_timestamp": fromTimestamp, "strftime": strftime, "strptime": strptime,
	}))
	module.Members["day"] = startime.Duration(24 * time.Hour)
	return module
}

func (c *call) now() time.Time { return c.module.env.Now().In(c.module.env.Location) }

func now(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	return startime.Time(c.now()), starlark.UnpackPositionalArgs("time.now", args, kwargs, 0)
}

// newTime is Starlark's own, but places its digits as a field would, by default in the spider's zone.
func newTime(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	zone := c.module.env.Location
	if i := slices.IndexFunc(kwargs, func(pair starlark.Tuple) bool { return pair[0] == starlark.String("location") }); i >= 0 {
		var err error
		if zone, err = model.LoadZone(plainText(kwargs[i][1])); err != nil {
			return nil, fmt.Errorf("time.time: %w", err)
		}
		kwargs = slices.Concat(kwargs[:i], kwargs[i+1:])
	}
	digits, err := starlark.Call(&c.thread, startime.Module.Members["time"], args, kwargs)
	if err != nil {
		return nil, err
	}
	return startime.Time(timetext.Place(time.Time(digits.(startime.Time)), zone)), nil
}

// year10000 is the first second that RFC 3339 cannot write.
const year10000 = 253402300800

// fromTimestamp gives the time in the spider's zone; Starlark's own would use the machine's.
func fromTimestamp(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var seconds starlark.Value
	var nanoseconds int64
	if err := starlark.UnpackPositionalArgs("time.from_timestamp", args, kwargs, 1, &seconds, &nanoseconds); err != nil {
		return nil, err
	}
	float, ok := starlark.AsFloat(seconds)
	if !ok {
		return nil, fmt.Errorf("time.from_timestamp: got %s, want seconds since 1970", seconds.Type())
	}
	if math.IsNaN(float) || math.Abs(float) >= year10000 {
		return nil, fmt.Errorf("time.from_timestamp: %s is out of range as seconds since 1970; divide milliseconds by 1000", seconds)
	}
	moment := time.UnixMicro(int64(float * 1e6)).Add(time.Duration(nanoseconds))
	return startime.Time(moment.In(c.module.env.Location)), nil
}

// strftime takes a layout and a time in either order. Without a time, it writes the present.
func strftime(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var layout, moment starlark.Value = nil, startime.Time(c.now())
	if err := starlark.UnpackArgs("strftime", args, kwargs, "format", &layout, "t?", &moment); err != nil {
		return nil, err
	}
	if _, swapped := c.asTime(layout); swapped {
		layout, moment = moment, layout
	}
	format, isText := starlark.AsString(layout)
	t, isTime := c.asTime(moment)
	if !isText || !isTime {
		return nil, fmt.Errorf("strftime: got %.40s and %.40s, want a layout such as \"%%Y-%%m-%%d\" and a time", layout, moment)
	}
	return starlark.String(timefmt.Format(t, format)), nil
}

// asTime also reads the text of date and datetime fields.
func (c *call) asTime(value starlark.Value) (time.Time, bool) {
	switch value := value.(type) {
	case startime.Time:
		return time.Time(value), true
	case starlark.String:
		if day, err := time.Parse(time.DateOnly, string(value)); err == nil {
			return timetext.Place(day, c.module.env.Location), true
		}
		t, err := time.ParseInLocation(time.RFC3339, string(value), c.module.env.Location)
		return t, err == nil
	}
	return time.Time{}, false
}

func strptime(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var text, format string
	if err := starlark.UnpackArgs("time.strptime", args, kwargs, "text", &text, "format", &format); err != nil {
		return nil, err
	}
	t, err := timetext.Parse(text, format, c.module.env.Location)
	if err != nil {
		return nil, fmt.Errorf("time.strptime: %.80q %w", text, err)
	}
	return startime.Time(t), nil
}

func isoformat(_ *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return starlark.String(time.Time(args[0].(startime.Time)).Format(time.RFC3339)), nil
}
