package api

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/slipway-eks/slipway/internal/spec"
)

// Locate gives each fault the line of its field, or of the nearest field above
// it, in a file that [spec.Parse] has accepted. It does not look into lists,
// whose order the canonical form changes.
func Locate(file []byte, faults spec.Faults) spec.Faults {
	var root ast.Node
	if parsed, err := parser.ParseBytes(file, 0); err == nil {
		for _, doc := range parsed.Docs {
			if _, ok := doc.Body.(ast.MapNode); ok {
				root = doc.Body
			}
		}
	}
	faults = slices.Clone(faults)
	for i, f := range faults {
		path, _, _ := strings.Cut(f.Field, "[")
		faults[i].Line = lineOf(root, strings.Split(path, "."))
	}
	return faults
}

func lineOf(node ast.Node, path []string) int {
	fields, ok := node.(ast.MapNode)
	if !ok || len(path) == 0 {
		return 0
	}
	for each := fields.MapRange(); each.Next(); {
		if key := each.Key().GetToken(); strings.EqualFold(key.Value, path[0]) {
			return max(key.Position.Line, lineOf(each.Value(), path[1:]))
		}
	}
	return 0
}
