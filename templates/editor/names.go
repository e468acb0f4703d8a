package editor

import (
	"fmt"
	"slices"
)

// Numbered gives the stem with the first number, from n on, that makes a name that is not taken.
func Numbered(stem string, n int, taken []string) string {
	for slices.Contains(taken, fmt.Sprint(stem, n)) {
		n++
	}
	return fmt.Sprint(stem, n)
}
