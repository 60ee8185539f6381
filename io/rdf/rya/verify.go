package rya

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
)

func init() {
	batch.RegisterMap[*reporter]()
	travel.RegisterElement[Gap]()
	register.Function2x0(eachGap)
	register.Function1x1(gapStatements)
}

// The counters of [Verify].
const (
	// CounterMissing counts the visible statements that some table lacks.
	CounterMissing = "STATEMENTS_MISSING"
	// CounterHiddenMissing is 1 if the same is true of any statement that the
	// authorizations do not allow. It does not tell how many.
	CounterHiddenMissing = "ANY_HIDDEN_MISSING"

	counterChecked = "STATEMENTS_CHECKED"
)

// VerifyOptions configure [Verify].
type VerifyOptions struct {
	// Prefix starts the tables' names. The default is [DefaultPrefix].
	Prefix string
	// Auths decide which statements are shown and counted. All are checked.
	Auths []string
	// Repair writes the missing cells, and creates missing tables.
	Repair bool
}

// A Gap is a statement that some tables lack.
type Gap struct {
	// Statement is a line of N-Quads, without its end.
	Statement string
	// Tables are the tables' full names.
	Tables []string
}

// Verify returns a PCollection of [Gap]: the statements that are in one core table
// but are missing from another, or from an index. Run it while nothing else writes
// to the instance.
//
// It reads every table once and compares checksums. Only where they differ does it
// look statements up.
func Verify(s beam.Scope, store string, opts VerifyOptions) (beam.PCollection, error) {
	s = s.Scope("rya.Verify")
	in, err := withInstance(store, opts.Prefix, func(ctx context.Context, store *table.Store, in *instance) error {
		if err := in.read(ctx, store); err != nil {
			return err
		}
		if opts.Repair {
			return in.ensureTables(ctx, store)
		}
		return in.checkTables(ctx, store)
	})
	if err != nil {
		return beam.PCollection{}, err
	}
	tasks, err := in.suspects(s, opts.Auths)
	if err != nil {
		return beam.PCollection{}, err
	}
	found, err := batch.Map(s, beam.Reshuffle(s, tasks), &inspector{Instance: *in}, group, nil)
	if err != nil {
		return beam.PCollection{}, err
	}
	if opts.Repair {
		all := in.everything()
		changes, err := batch.Map(s, beam.ParDo(s, gapStatements, found), &encoder{Prefix: in.Prefix, Target: all}, group, nil)
		if err != nil {
			return beam.PCollection{}, err
		}
		plan := preparation{Instance: *in}
		if err := plan.commit(s, changes, &finishFn{Built: all.Indexes, Quiet: true}); err != nil {
			return beam.PCollection{}, err
		}
	}
	gaps, err := batch.Map(s, found, &reporter{Prefix: in.Prefix, Selector: selector{Auths: opts.Auths}}, group, nil)
	if err != nil {
		return beam.PCollection{}, err
	}
	return beam.ParDo(s, eachGap, gaps), nil
}

func (in *instance) checkTables(ctx context.Context, store *table.Store) error {
	all := in.everything()
	for _, t := range all.tables() {
		if _, err := store.Schema(ctx, in.name(t)); errors.Is(err, table.ErrNotFound) {
			return fmt.Errorf("table %s %w; a repair (--repair) rebuilds it", in.name(t), table.ErrNotFound)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// A gapBatch holds statements that tables lack, of any visibility.
type gapBatch struct {
	Data []byte // of a term.Batch
	// Tables has a byte for each statement, with a bit for each cell.Table that lacks it.
	Tables []byte
}

func gapStatements(b gapBatch) term.Batch { return term.Batch{Data: b.Data, Count: len(b.Tables)} }

// A reporter describes the gaps that its reader may see.
type reporter struct {
	Prefix   string
	Selector selector
}

func (r *reporter) Map(_ context.Context, in gapBatch, out *batch.Output[gapList]) error {
	f, err := r.Selector.compile()
	if err != nil {
		return err
	}
	var list gapList
	for i, s := range gapStatements(in).All() {
		if !f.allows([]byte(s.Visibility)) {
			out.Max(CounterHiddenMissing, 1)
			continue
		}
		gap := Gap{Statement: s.String()}
		for t := range cell.NumTables {
			if in.Tables[i]&(1<<t) != 0 {
				gap.Tables = append(gap.Tables, r.Prefix+t.String())
			}
		}
		list.Gaps = append(list.Gaps, gap)
	}
	out.Add(CounterMissing, int64(len(list.Gaps)))
	return out.Emit(list)
}

type gapList struct{ Gaps []Gap }

func eachGap(list gapList, emit func(Gap)) {
	for _, gap := range list.Gaps {
		emit(gap)
	}
}
