package script

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/itchyny/timefmt-go"
	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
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

// newTime is Starlark's own, but its location defaults to the spider's.
func newTime(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	const location = starlark.String("location")
	if !slices.ContainsFunc(kwargs, func(pair starlark.Tuple) bool { return pair[0] == location }) {
		kwargs = append(kwargs, starlark.Tuple{location, starlark.String(c.module.env.Location.String())})
	}
	return starlark.Call(&c.thread, startime.Module.Members["time"], args, kwargs)
}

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
		for _, layout := range []string{time.RFC3339, time.DateOnly} {
			if t, err := time.ParseInLocation(layout, string(value), c.module.env.Location); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

func strptime(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var text, format string
	if err := starlark.UnpackArgs("time.strptime", args, kwargs, "text", &text, "format", &format); err != nil {
		return nil, err
	}
	t, err := timefmt.ParseInLocation(text, format, c.module.env.Location)
	return startime.Time(t), err
}

func isoformat(_ *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return starlark.String(time.Time(args[0].(startime.Time)).Format(time.RFC3339)), nil
}
