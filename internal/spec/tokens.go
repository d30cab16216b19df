package spec

import (
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// The YAML parser keeps every node's full path, and copies a map's entries once per entry. These bound both.
const (
	maxTokens  = 80_000
	maxKeyPath = 1024
	maxEntries = 1000
)

// tokenize splits the text into documents, and refuses what the parser would be slow on or misread.
func tokenize(text string) ([]token.Tokens, *Fault) {
	tokens := lexer.Tokenize(text)
	if len(tokens) > maxTokens {
		return nil, faultAt(0, "the file has too many values to store; remove some")
	}
	var documents []token.Tokens
	var current outline
	directiveLine := 0
	for _, t := range tokens {
		switch {
		case t.Type == token.DirectiveType:
			directiveLine = t.Position.Line
		case t.Type == token.CommentType || t.Position.Line == directiveLine:
		case t.Type != token.DocumentHeaderType && t.Type != token.DocumentEndType:
			if fault := current.add(t); fault != nil {
				return nil, fault
			}
		case len(current.tokens) > 0:
			documents, current = append(documents, current.tokens), outline{}
		}
	}
	return append(documents, current.tokens), nil
}

// outline follows a document's nesting by its indentation and brackets.
type outline struct {
	tokens   token.Tokens
	blocks   []block
	brackets []int // path, as it was at each open bracket
	path     int   // the length of the keys that lead here
}

type block struct {
	start         *token.Token // its latest key or dash
	path, entries int
}

func (o *outline) add(t *token.Token) *Fault {
	line := t.Position.Line
	start := t
	if t.Type == token.MappingValueType && len(o.tokens) > 0 {
		start = o.tokens[len(o.tokens)-1]
	}
	switch t.Type {
	case token.StringType, token.DoubleQuoteType:
		// The lexer drops a tab from plain text, and loses its place after one in double quotes.
		if strings.Contains(strings.TrimSpace(t.Origin), "\t") && (t.Type == token.DoubleQuoteType || !strings.Contains(t.Value, "\t")) {
			return faultAt(line, `this line has a tab; indent with spaces, not tabs, and write a tab within text as "\t"`)
		}
	case token.SequenceStartType, token.MappingStartType:
		o.brackets = append(o.brackets, o.path)
	case token.SequenceEndType, token.MappingEndType:
		if last := len(o.brackets) - 1; last >= 0 {
			o.path, o.brackets = o.brackets[last], o.brackets[:last]
		}
	case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
		if last := len(o.brackets) - 1; last >= 0 {
			o.path = o.brackets[last] + len(start.Value)
		} else if fault := o.open(start); fault != nil {
			return fault
		}
	}
	if len(o.blocks)+len(o.brackets) > maxDepth {
		return tooDeep(line)
	}
	if o.path > maxKeyPath {
		return faultAt(line, "the keys that lead here are longer than %d characters; put long text in quotes", maxKeyPath)
	}
	o.tokens = append(o.tokens, t)
	return nil
}

// open closes the blocks that a key or dash ends. A list may stand in the column of its own key.
func (o *outline) open(start *token.Token) *Fault {
	dash := func(t *token.Token) bool { return t.Type == token.SequenceEntryType }
	next, column := block{start: start, entries: 1}, start.Position.Column
	o.path = 0
	for len(o.blocks) > 0 {
		top := o.blocks[len(o.blocks)-1]
		level := top.start.Position.Column == column
		if top.start.Position.Column < column || level && dash(start) && !dash(top.start) {
			o.path = top.path
			break
		}
		if level && dash(top.start) && !dash(start) && len(o.tokens) > 1 && o.tokens[len(o.tokens)-2] == top.start {
			// The parser would take the key for the item's content.
			return faultAt(top.start.Position.Line, "this list item is empty; fill it in or remove it")
		}
		if level && !dash(top.start) {
			next.entries += top.entries
		}
		o.blocks = o.blocks[:len(o.blocks)-1]
	}
	if next.entries > maxEntries {
		return faultAt(start.Position.Line, "this map has more than %d entries; remove some", maxEntries)
	}
	o.path += len(start.Value)
	next.path = o.path
	o.blocks = append(o.blocks, next)
	return nil
}
