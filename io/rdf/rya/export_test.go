package rya

import "github.com/sheaf/sheaf/io/rdf/term"

// Matches reports whether s fits the pattern, without any table.
func (p Pattern) Matches(s *term.Statement) bool { return p.rows().Matches(s) }
