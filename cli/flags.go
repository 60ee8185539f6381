package cli

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/launch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/table"
)

// app holds the flags that commands share, and what their jobs have reported.
// A command asks for each set of flags that fits it.
type app struct {
	runner     string
	verbose    bool
	reportPath string
	graphPath  string

	store string

	splitSize   byteSize
	skipBad     bool
	rejectsPath string
	rejects     *files.Rejects // of the job being built

	output      string
	overwrite   bool
	compression string

	jobs  []jobReport
	reads []job.Place
	graph bytes.Buffer
}

// runsJob marks the commands that take Beam's flags.
const runsJob = "runs-job"

// jobFlags are for a command that calls run.
func (a *app) jobFlags(cmd *cobra.Command) {
	cmd.Annotations = map[string]string{runsJob: ""}
	f := cmd.Flags()
	f.StringVar(&a.runner, "runner", "direct", "run on `NAME`: "+strings.Join(launch.Names(), ", ")+"; Beam's own flags, such as --project, keep their names")
	f.BoolVar(&a.verbose, "verbose", false, "show Beam's own logging")
	f.StringVar(&a.reportPath, "report", "", "write counters and timings as JSON to `FILE`")
	f.StringVar(&a.graphPath, "graph-out", "", "write the job's graph as DOT to `FILE`, and do not run it")
}

// addBeamFlags accepts Beam's many flags without listing them in the help.
func addBeamFlags(cmd *cobra.Command) {
	if _, ok := cmd.Annotations[runsJob]; !ok {
		return
	}
	for _, beamFlag := range launch.Flags() {
		if cmd.Flag(beamFlag.Name) != nil {
			continue
		}
		cmd.Flags().String(beamFlag.Name, "", beamFlag.Usage)
		f := cmd.Flag(beamFlag.Name)
		f.Hidden, f.Annotations = true, map[string][]string{runsJob: nil}
		if value, ok := beamFlag.Value.(interface{ IsBoolFlag() bool }); ok && value.IsBoolFlag() {
			f.NoOptDefVal = "true"
		}
	}
}

// beamFlags returns those of Beam's flags that the user set.
func beamFlags(cmd *cobra.Command) map[string]string {
	set := map[string]string{}
	for _, beamFlag := range launch.Flags() {
		if f := cmd.Flag(beamFlag.Name); f != nil && f.Changed {
			if _, ok := f.Annotations[runsJob]; ok {
				set[f.Name] = f.Value.String()
			}
		}
	}
	return set
}

// storeFlag sets a.store to a store's URL.
func (a *app) storeFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.store, "store", cmp.Or(os.Getenv("SHEAF_STORE"), table.DefaultURL),
		"tables are at `URL`: local:DIR or bigtable://PROJECT/INSTANCE; SHEAF_STORE sets the default")
}

// inputFlags are for a command that reads files. See readOptions.
func (a *app) inputFlags(cmd *cobra.Command) {
	a.splitSize = files.DefaultSplitSize
	cmd.Flags().Var(&a.splitSize, "split-size", "cut files into splits of `SIZE`")
	a.rejectFlags(cmd)
}

// rejectFlags are for a command that may meet bad records. While a job is being
// built, a.rejects is then set if they are to be skipped.
func (a *app) rejectFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.skipBad, "skip-bad", false, "go on past bad records, and show each on standard error")
	cmd.Flags().StringVar(&a.rejectsPath, "rejects", "", "go on past bad records, and keep them as JSON Lines at `PATH`")
	a.overwriteFlag(cmd)
}

// outputFlags are for a command that writes to a.output. See writeOptions.
func (a *app) outputFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&a.output, "output", "o", "",
		"write to `PATH`: one file if it ends in a format's extension, else a folder of parts (default: standard output)")
	cmd.Flags().StringVar(&a.compression, "compress", "", "compress with `CODEC`: gzip, bzip2, zstd or xz (default: by the output's extension)")
	a.overwriteFlag(cmd)
}

func (a *app) overwriteFlag(cmd *cobra.Command) {
	if cmd.Flag("overwrite") == nil {
		cmd.Flags().BoolVar(&a.overwrite, "overwrite", false, "replace existing output, once the new output is whole")
	}
}

// readOptions is valid only while run is building a job.
func (a *app) readOptions() files.ReadOptions {
	return files.ReadOptions{SplitSize: int64(a.splitSize), Rejects: a.rejects}
}

func (a *app) writeOptions() files.WriteOptions {
	return files.WriteOptions{Overwrite: a.overwrite, Compression: a.compression}
}

// byteSize is a flag such as "16KiB".
type byteSize int64

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }
func (*byteSize) Type() string     { return "SIZE" }

func (b *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64/2 {
		return errors.New("not a size such as 16KiB or 64MB")
	}
	*b = byteSize(n)
	return nil
}
