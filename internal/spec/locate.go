package spec

import (
	"slices"
	"strings"
)

// Locate gives each fault the line of its field, or of the nearest field above it, in a file that [Parse]
// has accepted. It does not look into lists, whose order the canonical form changes.
func Locate(file []byte, faults Faults) Faults {
	text, _ := decodeText(file)
	root, _ := readDocument(text)
	faults = slices.Clone(faults)
	for i, f := range faults {
		path, _, _ := strings.Cut(f.Field, "[")
		faults[i].Line = lineOf(root, strings.Split(path, "."))
	}
	return faults
}

func lineOf(n *node, path []string) int {
	if n == nil || len(path) == 0 {
		return 0
	}
	for _, e := range n.entries {
		if strings.EqualFold(e.key, path[0]) {
			return max(e.line, lineOf(e.value, path[1:]))
		}
	}
	return 0
}
