package files

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"unicode/utf8"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
)

func init() {
	batch.RegisterPack[*rejectPacker]()
	travel.Register[showRejectFn]()
}

// A BadRecord is a piece of input that cannot be used: its Source (a file or
// table), Line (0 where there are no lines), Reason and Data. It is also the
// error that fails a job which does not skip such records, and reads
// "SOURCE:LINE: reason".
type BadRecord = batch.BadRecord

// CounterBadRecords counts the records that a job has skipped, in the group of the
// source or sink that met them.
const CounterBadRecords = batch.BadRecordCounter

// Rejects makes a job go on past bad records, and count them.
// Give one new(Rejects) to the options of each source and sink. When they are all
// built, pass it to [WriteRejects], or take a PCollection of [BadRecord] from its
// Records method.
type Rejects = batch.Rejects

// WriteRejects keeps a job's bad records at path, as JSON Lines with the members
// "source", "line", "reason", and "text" or, for data that is not UTF-8, "base64".
// With an empty path it shows them on standard error.
func WriteRejects(s beam.Scope, rejects *Rejects, path string, opts WriteOptions) error {
	s = s.Scope("files.WriteRejects")
	if path == "" {
		beam.ParDo0(s, &showRejectFn{}, rejects.Records(s))
		return nil
	}
	chunks, err := batch.Pack(s, rejects.Records(s), &rejectPacker{})
	if err != nil {
		return err
	}
	return Write(s, chunks, path, Framing{Extension: ".jsonl"}, opts)
}

type rejectPacker struct{ chunk *bytes.Buffer }

func (p *rejectPacker) Add(record BadRecord) (bool, error) {
	line := struct {
		Source string `json:"source,omitempty"`
		Line   int64  `json:"line,omitempty"`
		Reason string `json:"reason"`
		Text   string `json:"text,omitempty"`
		Base64 []byte `json:"base64,omitempty"`
	}{Source: record.Source, Line: record.Line, Reason: record.Reason, Base64: record.Data}
	if utf8.Valid(record.Data) {
		line.Text, line.Base64 = string(record.Data), nil
	}
	if p.chunk == nil {
		p.chunk = new(bytes.Buffer)
	}
	encoder := json.NewEncoder(p.chunk)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(line)
	return p.chunk.Len() >= batch.TargetSize, err
}

func (p *rejectPacker) Take() []byte {
	chunk := p.chunk.Bytes()
	p.chunk = nil
	return chunk
}

type showRejectFn struct{}

func (*showRejectFn) Describe(plan *job.Plan) {
	plan.Writes = append(plan.Writes, job.Place{Name: "standard error", Fix: "pass --rejects with a gs://, s3:// or hdfs:// path"})
}

// ProcessElement quotes the data, which may hold a terminal's control codes.
func (*showRejectFn) ProcessElement(record BadRecord) error {
	_, err := fmt.Fprintf(os.Stderr, "%v; skipped %q\n", record, record.Data)
	return err
}
