package batch

import (
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/travel"
)

func init() { travel.RegisterElement[BadRecord]() }

// BadRecordCounter counts the records that a job skipped.
const BadRecordCounter = "BAD_RECORDS"

// A BadRecord is a piece of input that cannot be used, with its place and the
// reason. It is also the error that fails a job which does not skip such records.
type BadRecord struct {
	Source string // the file or table; may be empty
	Line   int64  // from 1, in the decompressed text; 0 where there are no lines
	Reason string
	Data   []byte // the record itself; the BadRecord owns it
}

// Error returns "SOURCE:LINE: reason", less the parts that are not known.
func (r BadRecord) Error() string {
	switch {
	case r.Line > 0:
		return fmt.Sprintf("%s:%d: %s", r.Source, r.Line, r.Reason)
	case r.Source != "":
		return r.Source + ": " + r.Reason
	}
	return r.Reason
}

// Rejects gathers the bad records of the transforms that are given it. With a
// nil *Rejects, the first bad record fails the job.
type Rejects struct {
	parts []beam.PCollection
}

// Add includes a PCollection of BadRecord. It does nothing on a nil *Rejects.
func (r *Rejects) Add(records beam.PCollection) {
	if r != nil {
		r.parts = append(r.parts, records)
	}
}

// Records returns the bad records of all transforms built so far, as a
// PCollection of BadRecord in the global window.
func (r *Rejects) Records(s beam.Scope) beam.PCollection {
	if len(r.parts) == 0 {
		return beam.CreateList(s, []BadRecord{})
	}
	parts := make([]beam.PCollection, len(r.parts))
	for i, part := range r.parts {
		parts[i] = Global(s, part)
	}
	return beam.Flatten(s, parts...)
}
