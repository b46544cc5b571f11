package rules

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxClauses is the most requirements that Parse accepts.
const MaxClauses = 100_000

const (
	maxLineBytes = 1 << 20
	quotes       = `"""`
)

// Parse reads requirements, one a line, in any syntax in which ROAD-R was
// published. The first line that is not a comment decides which:
//
//	Ped not PushObj       readable
//	y_0 or not y_28       labels counted from 0
//	0.0 0 :- 28           head and body, counted from 0
//	1 -29 0               DIMACS, counted from 1
//	1000 1 -29 0          WDIMACS, after a "p wcnf" header; hard clauses only
//
// A # starts a comment, and text between """ lines is skipped.
// Errors name the line. Rules that contradict each other are not an error here.
func Parse(r io.Reader) (*Rules, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	var p parser
	for lines.Scan() {
		p.line++
		if err := p.readLine(strings.TrimSpace(lines.Text())); err != nil {
			return nil, fmt.Errorf("line %d: %w", p.line, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: longer than %d bytes", p.line+1, maxLineBytes)
	case err != nil:
		return nil, err
	case p.quotedSince != 0:
		return nil, fmt.Errorf("line %d: %s is never closed", p.quotedSince, quotes)
	case len(p.clauses) == 0:
		return nil, errors.New("no requirements found")
	}
	return &Rules{name: "custom", clauses: p.clauses}, nil
}

type parser struct {
	line        int
	quotedSince int    // the line of an open """, or 0
	syntax      syntax // nil until a line has shown it
	numeric     bool   // the syntax is DIMACS or WDIMACS, where "c" starts a comment
	clauses     []Clause
}

func (p *parser) readLine(text string) error {
	// Taken for a space, it would join many requirements into one weak one.
	if strings.Contains(text, "\r") {
		return errors.New("lines end in a bare carriage return; save the file with LF or CRLF")
	}
	if p.skipQuoted(text) {
		return nil
	}
	text, _, _ = strings.Cut(text, "#")
	fields := strings.Fields(strings.ReplaceAll(text, neck, " "+neck+" "))
	if len(fields) == 0 || fields[0] == "c" && (p.syntax == nil || p.numeric) {
		return nil
	}
	if p.syntax == nil {
		if fields[0] == "p" {
			var err error
			p.syntax, err = syntaxOfHeader(fields)
			p.numeric = true
			return err
		}
		p.syntax, p.numeric = syntaxOfClause(fields)
	}
	literals, err := p.syntax(fields)
	if err != nil {
		return err
	}
	return p.add(literals)
}

func (p *parser) skipQuoted(text string) bool {
	if p.quotedSince == 0 {
		rest, opens := strings.CutPrefix(text, quotes)
		if !opens {
			return false
		}
		p.quotedSince, text = p.line, rest
	}
	if strings.Contains(text, quotes) {
		p.quotedSince = 0
	}
	return true
}

func (p *parser) add(literals []Literal) error {
	if len(literals) == 0 {
		return errors.New("a requirement without labels can never hold")
	}
	if len(p.clauses) == MaxClauses {
		return fmt.Errorf("more than the limit of %d requirements", MaxClauses)
	}
	clause := Clause{line: p.line}
	var on, off Set
	for _, literal := range literals {
		seen := &on
		if literal.Negated {
			seen = &off
		}
		if !seen.Has(literal.Label) {
			*seen = seen.With(literal.Label)
			clause.literals = append(clause.literals, literal)
		}
	}
	p.clauses = append(p.clauses, clause)
	return nil
}
