package crawl

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxStartURLs bounds what the start list of a definition may expand to.
const maxStartURLs = 10_000_000

var rangePattern = regexp.MustCompile(`\[(\d+)-(\d+)(?::(\d+))?\]`)

// urlRanges is a URL that stands for every combination of its ranges, the last changing fastest.
type urlRanges struct {
	// literals has the text before each range, and after the last.
	literals []string
	ranges   []numberRange
	count    int64
}

type numberRange struct {
	first, step, count int64
	width              int
}

func parseRanges(url string) (urlRanges, error) {
	u := urlRanges{literals: rangePattern.Split(url, -1), count: 1}
	for _, match := range rangePattern.FindAllStringSubmatch(url, -1) {
		r, err := parseRange(match[1], match[2], match[3])
		if err != nil {
			return u, fmt.Errorf("the range %s %w", match[0], err)
		}
		if r.count > maxStartURLs/u.count {
			return u, fmt.Errorf("the ranges give more than %d URLs; split them between runs with a param", maxStartURLs)
		}
		u.ranges, u.count = append(u.ranges, r), u.count*r.count
	}
	return u, nil
}

func parseRange(first, last, step string) (numberRange, error) {
	if step == "" {
		step = "1"
	}
	var numbers [3]int64
	for i, text := range []string{first, last, step} {
		var err error
		if numbers[i], err = strconv.ParseInt(text, 10, 63); err != nil {
			return numberRange{}, fmt.Errorf("has the number %s, which is too large", text)
		}
	}
	if numbers[1] < numbers[0] || numbers[2] == 0 {
		return numberRange{}, fmt.Errorf("must count upwards, like [1-50] or [0-%d:10]", max(numbers[0], numbers[1]))
	}
	r := numberRange{first: numbers[0], step: numbers[2], count: (numbers[1]-numbers[0])/numbers[2] + 1}
	if strings.HasPrefix(first, "0") {
		r.width = len(first)
	}
	return r, nil
}

// at gives the URL with the given index, from 0.
func (u urlRanges) at(index int64) string {
	url := u.literals[len(u.ranges)]
	for i := len(u.ranges) - 1; i >= 0; i-- {
		r := u.ranges[i]
		url = fmt.Sprintf("%s%0*d%s", u.literals[i], r.width, r.first+index%r.count*r.step, url)
		index /= r.count
	}
	return url
}

// perHost is how many URLs in a row share a host, which may hold a range too.
func (u urlRanges) perHost() int64 {
	run := u.count
	for i, r := range u.ranges {
		if strings.Count(strings.Join(u.literals[:i+1], ""), "/") > 2 || strings.Contains(u.literals[i], "?") {
			break
		}
		run /= r.count
	}
	return run
}
