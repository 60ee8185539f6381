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

// VerifyOptions configure [Verify].
type VerifyOptions struct {
	// Prefix starts the tables' names. The default is [DefaultPrefix].
	Prefix string
	// Auths decide which statements are checked, shown and counted.
	Auths []string
	// Repair writes the missing cells, and creates missing tables, when the job runs.
	// It mends statements of every visibility, and tells nothing of the hidden ones.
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
// to the instance. Nothing that it reports depends on the statements that the
// authorizations do not allow, so checking them all takes all the authorizations.
//
// It reads every table once and compares checksums. Only where they differ does it
// look statements up.
func Verify(s beam.Scope, store string, opts VerifyOptions) (beam.PCollection, error) {
	s = s.Scope("rya.Verify")
	v := verification{Auths: opts.Auths, Repair: opts.Repair}
	in, err := withInstance(store, opts.Prefix, v.survey)
	if err != nil {
		return beam.PCollection{}, err
	}
	tasks, err := v.suspects(s)
	if err != nil {
		return beam.PCollection{}, err
	}
	found, err := batch.Map(s, beam.Reshuffle(s, tasks), &inspector{Job: v}, group, nil)
	if err != nil {
		return beam.PCollection{}, err
	}
	if opts.Repair {
		plan, all := preparation{Instance: *in}, in.everything()
		changes, err := batch.Map(s, beam.ParDo(s, gapStatements, found), &encoder{Prefix: in.Prefix, Target: all, Prepare: &plan}, group, nil)
		if err != nil {
			return beam.PCollection{}, err
		}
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

// A verification is what the steps of [Verify] share.
type verification struct {
	Instance instance
	Auths    []string
	Repair   bool
	Absent   tableSet // when the pipeline was built; they count as empty
}

// A tableSet has a bit for each cell.Table.
type tableSet = byte

// survey reads the instance's record, and finds which of its tables are absent.
func (v *verification) survey(ctx context.Context, store *table.Store, in *instance) error {
	if err := in.read(ctx, store); err != nil {
		return err
	}
	v.Instance = *in
	all := in.everything()
	for _, t := range all.tables() {
		switch _, err := store.Schema(ctx, in.name(t)); {
		case errors.Is(err, table.ErrNotFound) && v.Repair:
			v.Absent |= 1 << t
		case errors.Is(err, table.ErrNotFound):
			return fmt.Errorf("%w; a repair (--repair) rebuilds it", err)
		case err != nil:
			return err
		}
	}
	if !v.has(cell.SPO) && !v.has(cell.PO) && !v.has(cell.OSP) {
		return fmt.Errorf("a core table of %s from which to repair the others %w: load the statements again", in.Prefix, table.ErrNotFound)
	}
	return nil
}

func (v *verification) has(t cell.Table) bool { return v.Absent&(1<<t) == 0 }

// scope returns the filter of the cells to check. Without a repair, the hidden
// ones are passed over, so that they change neither the result nor the work done.
func (v *verification) scope() (*filter, error) {
	return selector{Auths: v.Auths, Unrestricted: v.Repair}.compile()
}

// A gapBatch holds statements that tables lack, of any visibility.
type gapBatch struct {
	Data   []byte     // of a term.Batch
	Tables []tableSet // for each statement, those that lack it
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
	out.Add(CounterStatementsMissing, int64(len(list.Gaps)))
	return out.Emit(list)
}

type gapList struct{ Gaps []Gap }

func eachGap(list gapList, emit func(Gap)) {
	for _, gap := range list.Gaps {
		emit(gap)
	}
}
