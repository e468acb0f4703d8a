package definition

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"trawl.example/trawl/model"
)

// Locate gives each problem the line of its key, or of the nearest key above it that exists.
// It sorts them by line and drops repeats.
func Locate(source []byte, problems model.Problems) model.Problems {
	if len(problems) == 0 {
		return nil
	}
	root, unreadable := readDocument(source)
	if root == nil {
		// Every other problem only follows from this one.
		return unreadable
	}
	return root.locate(problems)
}

func (n *node) locate(problems model.Problems) model.Problems {
	var located model.Problems
	seen := map[model.Problem]bool{}
	for _, problem := range problems {
		if problem.Line == 0 {
			problem = n.place(problem)
		}
		if !seen[problem] {
			seen[problem] = true
			located = append(located, problem)
		}
	}
	slices.SortStableFunc(located, func(a, b model.Problem) int { return cmp.Compare(a.Line, b.Line) })
	if len(located) > maxProblems {
		located = append(located[:maxProblems], model.Problem{Line: located[maxProblems].Line, Message: "there are more problems from here on"})
	}
	return located
}

func (n *node) place(problem model.Problem) model.Problem {
	found := entry{line: max(n.line, 1), value: n}
	for path := problem.Path; path != ""; {
		next, rest, ok := found.step(path)
		if !ok {
			break
		}
		found, path = next, strings.TrimPrefix(rest, ".")
	}
	problem.Line = found.line
	switch lines := strings.Count(strings.TrimSuffix(found.value.text, "\n"), "\n") + 1; {
	case problem.Offset > 0 && found.value.block:
		problem.Line = found.value.line + min(problem.Offset, lines)
	case problem.Offset > 0 && lines > 1:
		problem.Message = fmt.Sprintf("in its line %d: %s", problem.Offset, problem.Message)
	}
	problem.Offset = 0
	return problem
}

// step follows the first part of a path.
func (e entry) step(path string) (next entry, rest string, ok bool) {
	if inner, isIndex := strings.CutPrefix(path, "["); isIndex {
		digits, rest, _ := strings.Cut(inner, "]")
		i, err := strconv.Atoi(digits)
		if i == 0 && e.value.kind != listNode {
			return e, rest, err == nil // One value stands for a list of one.
		}
		if err != nil || i < 0 || i >= len(e.value.entries) {
			return entry{}, "", false
		}
		return e.value.entries[i], rest, true
	}
	// A header's or a param's name may itself hold a dot.
	for _, member := range e.value.entries {
		if rest, ok := strings.CutPrefix(path, member.key); ok && member.key != "" && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return member, rest, true
		}
	}
	return entry{}, "", false
}
