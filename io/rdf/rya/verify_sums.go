package rya

import (
	"context"
	"crypto/subtle"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
)

func init() {
	batch.RegisterMap[*summer]()
	travel.Register[planFn]()
	travel.RegisterElement[inspection]()
	register.Function2x1(mergeSums)
}

// Verification's first pass hashes cells into buckets: once as the spo table says
// that they should be, and once as the other tables have them. The two cancel out,
// so a bucket whose sum is not zero holds a cell that is missing from one side.
const (
	numBuckets = 1 << 14
	sumsSize   = 8 * numBuckets
)

func cellHash(c *cell.Cell) uint64 {
	return xxh3.HashSeed(c.Row, xxh3.HashSeed(c.Qualifier, uint64(c.Table)))
}

func bucketOf(hash uint64) int { return int(hash % numBuckets) }

// mergeSums combines sums by exclusive or. An empty slice is all zeros.
func mergeSums(a, b []byte) []byte {
	if len(a) == 0 || len(b) == 0 {
		return slices.Concat(a, b)
	}
	sums := make([]byte, sumsSize)
	subtle.XORBytes(sums, a, b)
	return sums
}

// suspects returns a PCollection of inspection, which is empty if all tables agree.
func (v *verification) suspects(s beam.Scope) (beam.PCollection, error) {
	s = s.Scope("Checksums")
	all := v.Instance.everything()
	sums := []beam.PCollection{beam.Create(s, []byte{})}
	for _, t := range all.tables() {
		if t == cell.Terms || !v.has(t) {
			continue
		}
		cells, err := v.Instance.cells(s, t, nil, 0)
		if err != nil {
			return beam.PCollection{}, err
		}
		part, err := batch.Map(s, cells, &summer{Job: *v, Table: t}, group, nil)
		if err != nil {
			return beam.PCollection{}, err
		}
		sums = append(sums, part)
	}
	return beam.ParDo(s, &planFn{*v}, beam.Combine(s, mergeSums, beam.Flatten(s, sums...))), nil
}

// A summer sums the cells of one table or, for spo, the cells that they imply.
type summer struct {
	Job   verification
	Table cell.Table

	sums           []byte
	scope, visible *filter
	decoder        cell.Decoder
	encoder        cell.Encoder
	words          vocabulary
	terms          lookup
}

func (m *summer) Open(context.Context, *batch.Output[[]byte]) (err error) {
	m.sums = make([]byte, sumsSize)
	if m.scope, err = m.Job.scope(); err == nil {
		m.visible, err = selector{Auths: m.Job.Auths}.compile()
	}
	return err
}

func (m *summer) add(hash uint64) {
	sum := m.sums[8*bucketOf(hash):]
	binary.LittleEndian.PutUint64(sum, binary.LittleEndian.Uint64(sum)^hash)
}

func (m *summer) Map(ctx context.Context, in *table.Batch, out *batch.Output[[]byte]) error {
	defer in.Release() // this is the cells' only consumer
	if m.Table != cell.SPO {
		for c := range eachCell(m.Table, in) {
			if !m.scope.hides(c) {
				m.add(cellHash(c))
			}
		}
		return nil
	}
	// Statements share the term table's cells, which therefore cannot cancel out
	// and are looked up instead.
	expect := func(c *cell.Cell) {
		switch {
		case c.Table == cell.SPO || m.words.repeats(c):
		case c.Table == cell.Terms:
			m.terms.add(c, bucketOf(cellHash(c)))
		default:
			m.add(cellHash(c))
		}
	}
	all, checked := m.Job.Instance.everything(), 0
	var s term.Statement
	for c := range eachCell(m.Table, in) {
		if m.scope.hides(c) {
			continue
		}
		isData, err := m.decoder.Decode(c, all.Hashed, &s)
		if err == nil && isData {
			err = all.cells(&m.encoder, &s, expect)
		} else if err == nil {
			cell.Marker(all.Hashed, expect)
		}
		if err != nil {
			return fmt.Errorf("table %s: %w", m.Job.Instance.name(m.Table), err)
		}
		if isData && m.visible.allows([]byte(s.Visibility)) {
			checked++
		}
	}
	out.Add(CounterStatementsChecked, int64(checked))
	job.Progress.Rows.Add(int64(checked))
	out.Add(CounterStatementsMissing, 0)
	if m.terms.count < 1<<18 { // many at once, so that each block of the table is read for many
		return nil
	}
	return m.lookUpTerms(ctx)
}

func (m *summer) lookUpTerms(ctx context.Context) error {
	return m.terms.missing(ctx, &m.Job, func(_ cell.Table, bucket int) {
		// Two workers may miss the same cell, and their marks must not cancel out.
		m.add(rand.Uint64()/numBuckets*numBuckets + uint64(bucket))
	})
}

func (m *summer) Close(ctx context.Context, out *batch.Output[[]byte]) error {
	if err := m.lookUpTerms(ctx); err != nil {
		return err
	}
	return out.Emit(m.sums)
}

// An inspection is a part of a core table in which to look for the statements
// that have a cell in a suspect bucket.
type inspection struct {
	Table      int
	Start, End []byte
	Suspect    []byte // a bit for each bucket
}

func (t *inspection) suspects(c *cell.Cell) bool {
	bucket := bucketOf(cellHash(c))
	return t.Suspect[bucket/8]&(1<<(bucket%8)) != 0
}

// A planFn turns the sums into inspections of all three core tables, or into none.
type planFn struct{ Job verification }

func (fn *planFn) Describe(plan *job.Plan) {
	plan.Notes = append(plan.Notes, fn.Job.Instance.notes()...)
	// This is said of every instance, since to say it of some would tell which have labels.
	plan.Notes = append(plan.Notes, "the report covers only the statements that the authorizations allow")
}

func (fn *planFn) ProcessElement(ctx context.Context, sums []byte, emit func(inspection)) error {
	suspect, clean := make([]byte, numBuckets/8), true
	for bucket := range len(sums) / 8 {
		if binary.LittleEndian.Uint64(sums[8*bucket:]) != 0 {
			suspect[bucket/8] |= 1 << (bucket % 8)
			clean = false
		}
	}
	if clean {
		return nil
	}
	var tasks []inspection
	err := table.With(ctx, fn.Job.Instance.Store, func(store *table.Store) error {
		for t := cell.SPO; t <= cell.OSP; t++ {
			if !fn.Job.has(t) {
				continue
			}
			samples, err := store.SampleKeys(ctx, fn.Job.Instance.name(t))
			if err != nil {
				return err
			}
			var start []byte
			for _, sample := range samples {
				tasks, start = append(tasks, inspection{int(t), start, sample.Key, suspect}), sample.Key
			}
		}
		return nil
	})
	for _, task := range tasks {
		emit(task)
	}
	return job.Fail(ctx, err)
}
