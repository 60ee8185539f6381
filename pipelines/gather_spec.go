package pipelines

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms"
)

func (g Gather) parseInput() (uri string, err error) {
	spec, err := g.spec(g.Input, "table", "format")
	switch {
	case err != nil:
		return "", err
	case spec["format"] != "" && spec["format"] != "kiji":
		return "", errors.New("a gatherer reads only format=kiji")
	case spec["table"] == "":
		return "", errors.New("it needs table=URI")
	}
	_, err = kiji.ParseURI(spec["table"])
	return spec["table"], err
}

var gatherFormats = []string{"text", "seq", "map", "avro", "avrokv", "kiji", "jsonl", "csv"}

func (g Gather) parseOutput(job *gatherJob) error {
	spec, err := g.spec(g.Output, "file", "format", "table", "nsplits")
	if err != nil {
		return err
	}
	format := spec["format"]
	if strings.HasPrefix(spec["file"], "kiji://") && len(spec) == 1 {
		spec = map[string]string{"table": spec["file"]}
	}
	nsplits, kijiStyle := spec["nsplits"]
	if kijiStyle {
		if job.options.Parts, err = strconv.Atoi(nsplits); err != nil || job.options.Parts < 0 || job.options.Parts > shuffle.MaxParts {
			return fmt.Errorf("nsplits must be a number from 0 to %d", shuffle.MaxParts)
		}
	}
	switch {
	case format == "hfile":
		return errors.New(`HFiles are only for HBase; write to the table itself with "format=kiji table=URI"`)
	case format != "" && !slices.Contains(gatherFormats, format):
		return fmt.Errorf("there is no format %q; choose from %s", format, strings.Join(gatherFormats, ", "))
	case format == "kiji" || format == "" && spec["table"] != "":
		return job.setTable(spec["table"])
	case spec["file"] == "" && g.Output != "" && (len(spec) > 1 || format == "" || format == "map"):
		return errors.New("it needs file=DIR")
	}
	// Kiji requires nsplits, and its outputs are folders whatever their names.
	job.file = transforms.FileOutput{Path: spec["file"], Format: format, WriteOptions: g.Write}
	job.file.Folder = job.file.Folder || kijiStyle
	job.applyHadoopProperties()
	return nil
}

func (job *gatherJob) setTable(text string) error {
	uri, err := kiji.ParseURI(text)
	switch {
	case text == "":
		return errors.New("it needs table=URI")
	case len(uri.Columns) > 1:
		return errors.New("its URI may name one column or family, and no more")
	}
	job.table, job.column = text, strings.Join(uri.Columns, "")
	return err
}

// applyHadoopProperties takes the -D options that shape Hadoop's file outputs.
func (job *gatherJob) applyHadoopProperties() {
	take := func(names ...string) (value string) {
		for _, name := range names {
			if given, ok := job.options.Params[name]; ok {
				value = given
				delete(job.options.Params, name)
			}
		}
		return value
	}
	job.file.Separator = take("mapred.textoutputformat.separator", "mapreduce.output.textoutputformat.separator")
	compress := take("mapred.output.compress", "mapreduce.output.fileoutputformat.compress")
	class := take("mapred.output.compression.codec", "mapreduce.output.fileoutputformat.compress.codec")
	if avroCodec := take("avro.output.codec"); strings.HasPrefix(job.file.Format, "avro") {
		class = avroCodec
	}
	if !strings.EqualFold(compress, "true") || job.file.Compression != "" {
		return
	}
	switch codec := strings.TrimSuffix(strings.ToLower(class[strings.LastIndex(class, ".")+1:]), "codec"); codec {
	case "", "default":
		job.file.Compression = "deflate"
	case "zstandard":
		job.file.Compression = "zstd"
	default:
		job.file.Compression = codec
	}
}

// spec parses one of Kiji's job specs: words of the form key=value. Text that
// does not begin like one is the value of the first key.
func (g Gather) spec(text string, keys ...string) (map[string]string, error) {
	if before, _, ok := strings.Cut(text, "="); !ok || strings.ContainsAny(before, `/\`) {
		return map[string]string{keys[0]: text}, nil
	}
	spec := map[string]string{}
	for word := range strings.FieldsSeq(text) {
		key, value, ok := strings.Cut(word, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not of the form key=value, and values cannot hold spaces", word)
		}
		if _, repeated := spec[key]; repeated {
			return nil, fmt.Errorf("%s is given twice", key)
		}
		if spec[key] = value; !slices.Contains(keys, key) && g.Warn != nil {
			g.Warn(fmt.Sprintf("%s is ignored; the keys of this spec are %s", word, strings.Join(keys, ", ")))
		}
	}
	return spec, nil
}
