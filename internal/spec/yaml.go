package spec

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// maxExpansion bounds what aliases add, in bytes of text plus nodeWeight for each value.
const (
	maxExpansion = 1 << 20
	nodeWeight   = 8
)

func readYAML(text string) (root *node, fault *Fault) {
	// The parser panics on some malformed input.
	defer func() {
		if recover() != nil {
			root, fault = nil, faultAt(0, "the file is not valid YAML; check its indentation, quotes and brackets")
		}
	}()
	documents, fault := tokenize(text)
	if fault != nil {
		return nil, fault
	}
	root = &node{}
	for _, tokens := range documents {
		file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
		if err != nil {
			return nil, syntaxFault(text, err)
		}
		for _, document := range file.Docs {
			r := resolver{anchors: map[string]anchor{}}
			n, fault := r.resolve(document.Body, 0)
			switch {
			case fault != nil:
				return nil, fault
			case n.kind == nullNode:
			case root.kind != nullNode:
				return nil, faultAt(n.line, "a second document starts here; keep one ClusterConfig per file")
			default:
				root = n
			}
		}
	}
	return root, nil
}

func syntaxFault(text string, err error) *Fault {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return faultAt(0, "the file is not valid YAML (%s); check its indentation, quotes and brackets", quote(err.Error()))
	}
	line := syntax.GetToken().Position.Line
	cure := "check the indentation, quotes and brackets here and just above"
	if lines := strings.Split(text, "\n"); line >= 1 && line <= len(lines) {
		switch source := lines[line-1]; {
		case variablePattern.MatchString(source):
			cure = unexpanded(source)
		case strings.HasPrefix(strings.TrimLeft(source, " "), "\t"):
			cure = "indent with spaces, not tabs"
		case strings.ContainsRune(source, '\u00a0'):
			cure = "replace the no-break spaces on this line with ordinary ones"
		}
	}
	return faultAt(line, "not valid YAML (%s); %s", quote(syntax.GetMessage()), cure)
}

// resolver turns the parser's tree into nodes. An alias shares its anchor's node, and is charged its weight.
type resolver struct {
	anchors          map[string]anchor
	weight, expanded int
	deepest          int
}

type anchor struct {
	node           *node
	weight, height int
}

func (r *resolver) resolve(from ast.Node, depth int) (*node, *Fault) {
	if from == nil {
		return &node{}, nil
	}
	n := &node{line: from.GetToken().Position.Line, text: from.GetToken().Value}
	if depth > maxDepth {
		return nil, tooDeep(n.line)
	}
	r.deepest = max(r.deepest, depth)
	switch from := from.(type) {
	case *ast.AnchorNode:
		return r.anchor(from, depth)
	case *ast.AliasNode:
		return r.alias(from.Value.GetToken().Value, n.line, depth)
	case *ast.TagNode:
		return r.tagged(from, depth)
	case *ast.MappingKeyNode:
		return r.resolve(from.Value, depth)
	case *ast.MappingValueNode:
		return r.mapping([]*ast.MappingValueNode{from}, n.line, depth)
	case *ast.MappingNode:
		return r.mapping(from.Values, n.line, depth)
	case *ast.SequenceNode:
		n.kind = listNode
		for _, value := range from.Values {
			item, fault := r.resolve(value, depth+1)
			if fault != nil {
				return nil, fault
			}
			n.items = append(n.items, item)
		}
	case *ast.NullNode:
		n.text = ""
	case *ast.BoolNode:
		n.kind, n.text = boolNode, strconv.FormatBool(from.Value)
	case *ast.IntegerNode, *ast.FloatNode:
		n.kind = numberNode
	case *ast.LiteralNode:
		n.kind, n.text = stringNode, from.Value.Value
	default:
		n.kind, n.plain = stringNode, from.GetToken().Type == token.StringType
	}
	r.weight += nodeWeight + len(n.text)
	return n, nil
}

func (r *resolver) anchor(from *ast.AnchorNode, depth int) (*node, *Fault) {
	weight, deepest := r.weight, r.deepest
	r.deepest = depth
	n, fault := r.resolve(from.Value, depth)
	r.anchors[from.Name.GetToken().Value] = anchor{node: n, weight: r.weight - weight, height: r.deepest - depth}
	r.deepest = max(r.deepest, deepest)
	return n, fault
}

func (r *resolver) alias(name string, line, depth int) (*node, *Fault) {
	a, ok := r.anchors[name]
	if !ok {
		return nil, faultAt(line, "%s refers to no anchor; define it above, or put the text in quotes", quote("*"+name))
	}
	r.weight += a.weight
	r.expanded += a.weight
	r.deepest = max(r.deepest, depth+a.height)
	if r.expanded > maxExpansion {
		return nil, faultAt(line, "the aliases expand to more than %d KiB; repeat less", maxExpansion>>10)
	}
	if r.deepest > maxDepth {
		return nil, tooDeep(line)
	}
	return a.node, nil
}

var coreTagPattern = regexp.MustCompile(`^!!(str|int|float|bool|null|map|seq|merge)$`)

func (r *resolver) tagged(from *ast.TagNode, depth int) (*node, *Fault) {
	tag := from.Start.Value
	if !coreTagPattern.MatchString(tag) {
		return nil, faultAt(from.Start.Position.Line, "the YAML tag %s means nothing in a ClusterConfig; write the value itself", quote(tag))
	}
	n, fault := r.resolve(from.Value, depth)
	if fault == nil && tag == "!!str" && n.scalar() {
		n = &node{kind: stringNode, line: n.line, text: n.text}
	}
	return n, fault
}

// mapping applies merge keys: a map's own keys win, then the earlier of the merged maps.
func (r *resolver) mapping(pairs []*ast.MappingValueNode, line, depth int) (*node, *Fault) {
	n := &node{kind: mapNode, line: line}
	r.weight += nodeWeight
	has := map[string]bool{}
	var merges []*node
	for _, pair := range pairs {
		key, fault := r.resolve(pair.Key, depth+1)
		if fault != nil {
			return nil, fault
		}
		value, fault := r.resolve(pair.Value, depth+1)
		switch {
		case fault != nil:
			return nil, fault
		case !key.scalar():
			return nil, faultAt(key.line, "a key must be text; if this is a template, render it first")
		case !pair.Key.IsMergeKey():
			has[key.text] = true
			n.entries = append(n.entries, entry{key: key.text, line: key.line, value: value})
		case value.kind == listNode:
			merges = append(merges, value.items...)
		default:
			merges = append(merges, value)
		}
	}
	for _, source := range merges {
		if source.kind != mapNode {
			return nil, faultAt(source.line, "<< merges maps only, not %s; point it at the anchor of a map", source.describe())
		}
		for _, e := range source.entries {
			if !has[e.key] {
				has[e.key] = true
				n.entries = append(n.entries, e)
			}
		}
	}
	return n, nil
}
