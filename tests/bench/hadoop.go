package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/mapfile"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

// The SequenceFile cases have LongWritable keys and Text values of 20 to 160
// bytes. Their peer is the class Bench of tests/interop.
const seqRecords = 8_000_000

func init() {
	batch.RegisterMap[*seqMaker]()
	register.Function1x0(tallySeqBatch)
	register.Function1x0(tallySeqRecord)
	register.Function2x0(eachSeqRecord)
	register.Function2x0(repeatSeqRecord)
	register.Emitter1[seq.Record]()
	children["seq-read"], children["seq-write"] = readSeq, writeSeq
	children["seq-floor"] = passSeqRecords

	add := func(job, form, codec string, records int, prepare func(*env, seqJob) ([]contender, error)) {
		cases = append(cases, benchCase{fmt.Sprintf("hadoop/%s-%s/%s", job, form, codec), func(e *env) ([]contender, error) {
			j := seqJob{form, codec, e.size(records)}
			all, err := prepare(e, j)
			if form == "plain" {
				all = append(all, contender{name: "Beam alone", command: e.child("seq-floor", strconv.Itoa(j.records))})
			}
			return all, err
		}})
	}
	for _, codec := range []string{"none", "snappy"} {
		for _, form := range []string{"batches", "plain", "codec"} {
			add("seq-read", form, codec, seqRecords, prepareSeqRead)
			add("seq-write", form, codec, seqRecords, prepareSeqWrite)
		}
	}
	add("seq-write", "mapfiles", "snappy", seqRecords/4, prepareSeqWrite)
	add("cat", "command", "snappy", seqRecords/4, prepareSeqCat)
	cases = append(cases, benchCase{"hadoop/cat-command/small-files", prepareSmallSeqs})
}

// A seqJob's form is "batches", "plain" or "mapfiles" in a pipeline, or "codec" without one.
type seqJob struct {
	form, codec string
	records     int
}

func (j seqJob) header() seq.Header {
	return seq.Header{KeyClass: writable.Long, ValueClass: writable.Text, Codec: map[string]seq.Codec{"snappy": seq.Snappy}[j.codec]}
}

// hadoopPeer returns a class of the Java project as a contender, which builds the
// project before it first runs.
func hadoopPeer(e *env, name, class string, args ...string) contender {
	project := filepath.Join(e.root, "tests", "interop", "java")
	const script = `exec java -cp "$0/classes:$(cat "$0/classpath")" "$@"`
	return contender{
		name: name, target: 2, missing: installed("mvn"),
		command: append([]string{"sh", "-c", script, filepath.Join(project, "target"), class}, args...),
		before: func() error {
			if _, err := os.Stat(filepath.Join(project, "target", "classes", "sheaf", "interop", "Bench.class")); err == nil {
				return nil
			}
			return setUp(project, "mvn", "--batch-mode", "--quiet", "compile")
		},
	}
}

const hadoopName, hadoopBench = "Hadoop 3.4.2", "sheaf.interop.Bench"

func hadoopText(e *env, pattern string) contender {
	peer := hadoopPeer(e, "hadoop fs -text", "org.apache.hadoop.fs.FsShell", "-text", pattern)
	peer.stdout = "out"
	return peer
}

func seqText(e *env) (string, error) {
	return e.input("hadoop-words.txt", func(w *bufio.Writer, random *rand.Rand) {
		zipf := rand.NewZipf(random, 1.2, 4, 20_000)
		for range 150_000 {
			fmt.Fprint(w, strconv.FormatUint(zipf.Uint64()*2654435761%60_466_176, 36), " ")
		}
	})
}

// appendSeqValue appends the value of record i, as Bench makes it.
func appendSeqValue(dst, text []byte, i int) []byte {
	return writable.AppendText(dst, text[i*7919%(len(text)-200):][:20+i%140])
}

func (j seqJob) writeFile(path, textPath string) error {
	text, err := os.ReadFile(textPath)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w, err := seq.NewWriter(file, j.header())
	var key, value []byte
	for i := 0; i < j.records && err == nil; i++ {
		key, value = writable.AppendLong(key[:0], int64(i)), appendSeqValue(value[:0], text, i)
		err = w.Append(key, value)
	}
	if err == nil {
		err = w.Close()
	}
	return errors.Join(err, file.Close())
}

func (j seqJob) input(e *env) (string, error) {
	text, err := seqText(e)
	if err != nil {
		return "", err
	}
	return e.cached(fmt.Sprintf("hadoop-%s-%d.seq", j.codec, j.records), func(path string) error { return j.writeFile(path, text) })
}

func prepareSeqRead(e *env, j seqJob) ([]contender, error) {
	path, err := j.input(e)
	both := []contender{{name: "sheaf", command: e.child("seq-read", j.form, path)}, hadoopPeer(e, hadoopName, hadoopBench, "read", path)}
	for i := range both {
		both[i].stdout, both[i].result = "sum", e.lines("sum")
	}
	return both, err
}

func prepareSeqWrite(e *env, j seqJob) ([]contender, error) {
	text, err := seqText(e)
	out, count := e.output("out.seq"), strconv.Itoa(j.records)
	both := []contender{
		{name: "sheaf", command: e.child("seq-write", j.form, j.codec, count, text, out)},
		hadoopPeer(e, hadoopName, hadoopBench, "write", out, j.codec, count, text),
	}
	for i := range both {
		both[i].result = func() (string, error) {
			var d digest
			err := scanSeq(out, func(b seq.Batch) {
				for key, value := range b.All() {
					d.add(key)
					d.add(value)
				}
			})
			return d.String(), err
		}
	}
	if j.form == "mapfiles" {
		both[1].name, both[1].target = hadoopName+", unsorted", 0
	}
	return both, err
}

func prepareSeqCat(e *env, j seqJob) ([]contender, error) {
	path, err := j.input(e)
	return []contender{{name: "sheaf", command: e.sheaf("cat", path), stdout: "out"}, hadoopText(e, path)}, err
}

func prepareSmallSeqs(e *env) ([]contender, error) {
	one, err := seqJob{codec: "snappy", records: 50}.input(e)
	if err != nil {
		return nil, err
	}
	dir, err := e.cached("hadoop-small", func(dir string) error {
		data, err := os.ReadFile(one)
		err = errors.Join(err, os.Mkdir(dir, 0o777))
		for i := 0; i < e.size(20_000) && err == nil; i++ {
			err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("part-m-%05d", i)), data, 0o666)
		}
		return err
	})
	return []contender{{name: "sheaf", command: e.sheaf("cat", dir), stdout: "out"}, hadoopText(e, dir+"/*")}, err
}

func scanSeq(path string, visit func(seq.Batch)) error {
	matched, err := seqfile.Match(context.Background(), path)
	for _, match := range matched {
		file, err := seqfile.Open(context.Background(), match)
		if err != nil {
			return err
		}
		defer file.Close()
		for b, err := range file.Batches() {
			if err != nil {
				return err
			}
			visit(b)
		}
	}
	return err
}

// hadoopSum digests what was read. The local runners work in this process.
var hadoopSum atomic.Int64

func seqSum(key, value []byte) int64 {
	text, _ := writable.TextBytes(value)
	return int64(binary.BigEndian.Uint64(key)) + int64(len(text))
}

func tallySeqBatch(b seq.Batch) {
	var sum int64
	for key, value := range b.All() {
		sum += seqSum(key, value)
	}
	hadoopSum.Add(sum)
}

func tallySeqRecord(r seq.Record) {
	hadoopSum.Add(seqSum(r.Key, r.Value))
}

func readSeq(args []string) error {
	form, path := args[0], args[1]
	defer func() { fmt.Println(hadoopSum.Load()) }()
	if form == "codec" {
		return scanSeq(path, tallySeqBatch)
	}
	return runJob("direct", func(s beam.Scope) error {
		read, tally := seqfile.ReadBatches, any(tallySeqBatch)
		if form == "plain" {
			read, tally = seqfile.Read, tallySeqRecord
		}
		col, err := read(s, []string{path}, writable.Long, writable.Text, files.ReadOptions{})
		if err == nil {
			beam.ParDo0(s, tally, col)
		}
		return err
	})
}

// seqMaker makes the records from its input up to seqStep later.
type seqMaker struct {
	TextPath string
	Records  int

	text []byte
}

const seqStep = 2500

func (m *seqMaker) Open(context.Context, *files.Results[seq.Batch]) (err error) {
	m.text, err = os.ReadFile(m.TextPath)
	return err
}

func (m *seqMaker) Map(_ context.Context, first int, out *files.Results[seq.Batch]) error {
	b := seq.Batch{Data: make([]byte, 0, 110*seqStep)}
	var key, value []byte
	for i := first; i < min(first+seqStep, m.Records); i++ {
		key, value = writable.AppendLong(key[:0], int64(i)), appendSeqValue(value[:0], m.text, i)
		b.Append(key, value)
	}
	return out.Emit(b)
}

func eachSeqRecord(b seq.Batch, emit func(seq.Record)) {
	for key, value := range b.All() {
		emit(seq.Record{Key: key, Value: value})
	}
}

// passSeqRecords shows what Beam takes to pass records from one DoFn to the next,
// which no source or sink of single records can undercut.
func passSeqRecords(args []string) error {
	records, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	return runJob("direct", func(s beam.Scope) error {
		beam.ParDo0(s, tallySeqRecord, beam.ParDo(s, repeatSeqRecord, beam.Create(s, records)))
		return nil
	})
}

func repeatSeqRecord(n int, emit func(seq.Record)) {
	r := seq.Record{Key: writable.AppendLong(nil, 1), Value: writable.AppendText(nil, "rye")}
	for range n {
		emit(r)
	}
}

func writeSeq(args []string) (err error) {
	j, text, out := seqJob{form: args[0], codec: args[1]}, args[3], args[4]
	if j.records, err = strconv.Atoi(args[2]); err != nil || j.form == "codec" {
		return errors.Join(err, j.writeFile(out, text))
	}
	return runJob("direct", func(s beam.Scope) error {
		var firsts []int
		for i := 0; i < j.records; i += seqStep {
			firsts = append(firsts, i)
		}
		batches, err := batch.Map(s, beam.CreateList(s, firsts), &seqMaker{TextPath: text, Records: j.records}, "bench", nil)
		h := j.header()
		switch {
		case err != nil:
			return err
		case j.form == "mapfiles":
			return mapfile.WriteBatches(s, batches, out, h.KeyClass, h.ValueClass, mapfile.WriteOptions{Codec: h.Codec, Parts: 4})
		case j.form == "plain":
			return seqfile.Write(s, beam.ParDo(s, eachSeqRecord, batches), out, h.KeyClass, h.ValueClass, seqfile.WriteOptions{Codec: h.Codec})
		}
		return seqfile.WriteBatches(s, batches, out, h.KeyClass, h.ValueClass, seqfile.WriteOptions{Codec: h.Codec})
	})
}
