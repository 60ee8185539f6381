package local

import (
	"bytes"
	"math"

	"github.com/cockroachdb/crlib/crbytes"
)

// merge returns a source for each of up to n consecutive key ranges of the runs,
// which are of one table and oldest first. Of equal keys, the newest is kept.
func (s *spill) merge(runs []*spilledRun, n int) (parts []source) {
	var from []byte
	for _, to := range append(cuts(runs, n), nil) {
		parts = append(parts, s.mergeRange(runs, from, to))
		from = to
	}
	return parts
}

// mergeRange merges the keys in [from, to). A nil to means no end.
func (s *spill) mergeRange(runs []*spilledRun, from, to []byte) source {
	return func(set func(key, value []byte) error) (err error) {
		in := &spillIO{spill: s}
		t := tournament{cursors: make([]cursor, len(runs)), losers: make([]player, len(runs))}
		for i, r := range runs {
			if t.cursors[i], err = r.seek(in, from); err != nil {
				return err
			}
		}
		for winner := t.start(1); winner.code != exhausted; winner = t.replay(winner.run) {
			c := &t.cursors[winner.run]
			if to != nil && bytes.Compare(c.key, to) >= 0 {
				break
			}
			if winner.code != repeated {
				value, err := c.value()
				if err != nil {
					return err
				}
				if err := set(c.key, value); err != nil {
					return err
				}
			}
			if err := c.next(); err != nil {
				return err
			}
		}
		return nil
	}
}

// tournament finds the least of many cursors' keys with a tree of losers and
// offset-value codes. Row keys share long prefixes, and the codes decide most
// matches without reading a key, so ten times the runs cost little more.
type tournament struct {
	cursors []cursor
	// losers[n] lost at node n, and is coded against the key that beat it there.
	// The children of n are 2n and 2n+1; node len(cursors)+i is cursor i.
	losers []player
}

type player struct {
	code code
	run  int32
}

// code places a key against an earlier one: it tells where they first differ,
// and the key's byte there. Against the same key, a lesser code means a lesser key.
type code uint32

const (
	repeated  code = 0 // the keys are equal
	exhausted code = math.MaxUint32

	maxShared = 1 << 23 // more than any key's length
)

// codeOf codes a key against one with which it shares a prefix. No key is a
// proper prefix of another.
func codeOf(key []byte, shared int) code {
	switch {
	case key == nil:
		return exhausted
	case shared == len(key):
		return repeated
	}
	return code(maxShared-shared)<<8 | code(key[shared])
}

// start plays all the matches under a node, and returns their winner.
func (t *tournament) start(node int) (winner player) {
	if run := node - len(t.cursors); run >= 0 {
		return player{codeOf(t.cursors[run].key, 0), int32(run)}
	}
	winner, loser := t.start(2*node), t.start(2*node+1)
	if loser.code < winner.code {
		winner, loser = loser, winner
	} else if loser.code == winner.code {
		winner, loser = t.breakTie(winner, loser)
	}
	t.losers[node] = loser
	return winner
}

// replay returns the next winner, once the last one's cursor has moved.
func (t *tournament) replay(run int32) player {
	c := &t.cursors[run]
	winner := player{codeOf(c.key, c.shared), run}
	for node := (len(t.cursors) + int(run)) / 2; node > 0; node /= 2 {
		if loser := &t.losers[node]; loser.code < winner.code {
			winner, *loser = *loser, winner
		} else if loser.code == winner.code {
			winner, *loser = t.breakTie(winner, *loser)
		}
	}
	return winner
}

// breakTie orders players with the same code by their keys, newest run first,
// and codes the loser against the winner.
func (t *tournament) breakTie(a, b player) (winner, loser player) {
	if a.code == exhausted || a.code == repeated {
		return a, b
	}
	x, y := t.cursors[a.run].key, t.cursors[b.run].key
	n := maxShared - int(a.code>>8) + 1
	n += crbytes.CommonPrefix(x[n:], y[n:])
	if n == len(x) && b.run > a.run || n < len(x) && y[n] < x[n] {
		a, b, y = b, a, x
	}
	b.code = codeOf(y, n)
	return a, b
}
