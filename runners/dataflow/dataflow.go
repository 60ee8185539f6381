// Package dataflow registers the runner "dataflow": Google Cloud Dataflow.
//
// It needs the flags "project", "region" and "staging_location", and takes Beam's
// other Dataflow flags as they are. With "template_location" it stages a classic
// template, and with "async" it does not wait; the result is then Pending.
//
// A static Linux binary is staged as its own worker. Any other program is built
// again for Linux, unless "worker_binary" names a build. The program must call
// runners.Init first in main.
package dataflow

import (
	"cmp"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow"

	"github.com/sheaf/sheaf/internal/launch"
	"github.com/sheaf/sheaf/internal/vfs"
	_ "github.com/sheaf/sheaf/io/files/gcs" // the staging location
	"github.com/sheaf/sheaf/runners/internal/beamflags"
	"github.com/sheaf/sheaf/runners/internal/worker"
)

func init() {
	launch.Register("dataflow", launch.Runner{Execute: execute, Remote: func(launch.Options) bool { return true }})
}

// settings are a job's flags.
type settings map[string]string

func (s settings) get(name string) string { return beamflags.Get(s, name) }

func (s settings) on(name string) bool {
	on, _ := strconv.ParseBool(s.get(name)) // With refuses other text.
	return on
}

func execute(ctx context.Context, p *beam.Pipeline, opts launch.Options) (launch.Outcome, error) {
	flags := settings(opts.Flags)
	if err := flags.check(ctx); err != nil {
		return launch.Outcome{}, err
	}
	if flags.on("dry_run") {
		_, err := submit(ctx, p, flags, "")
		if err == nil {
			fmt.Fprintln(opts.Status, "dry run: the job is valid and was not submitted; --verbose prints it")
		}
		return launch.Outcome{Pending: true}, err
	}
	template := flags.get("template_location")
	var api *service
	if template == "" {
		var err error
		if api, err = connect(ctx, flags); err != nil {
			return launch.Outcome{}, err
		}
	}
	binary, remove, err := worker.Binary(ctx, flags.get("worker_binary"), flags.arch(), opts.Status)
	if err != nil {
		return launch.Outcome{}, err
	}
	fmt.Fprintf(opts.Status, "staging the job in %s\n", flags.get("staging_location"))
	result, err := submit(ctx, p, flags, binary)
	remove()
	if err != nil {
		return launch.Outcome{}, err
	}
	if template != "" {
		fmt.Fprintf(opts.Status, "staged the template %s\n", template)
		return launch.Outcome{Pending: true}, nil
	}
	id := result.JobID()
	fmt.Fprintf(opts.Status, "submitted job %s\n%s\n", id, api.console(id))
	if ctx.Err() == nil && (flags.on("async") || flags.on("execute_async")) {
		return launch.Outcome{JobID: id, Pending: true}, nil
	}
	return api.follow(ctx, id, opts.Status)
}

// check finds the mistakes that would otherwise show only after an upload.
func (s settings) check(ctx context.Context) error {
	var missing []string
	for _, usage := range []string{"project PROJECT", "region REGION", "staging_location gs://BUCKET/PATH"} {
		if name, _, _ := strings.Cut(usage, " "); s.get(name) == "" {
			missing = append(missing, "--"+usage)
		}
	}
	if missing != nil {
		return fmt.Errorf("the runner dataflow needs %s", strings.Join(missing, " "))
	}
	for _, name := range []string{"staging_location", "temp_location", "template_location"} {
		path := s.get(name)
		if path == "" {
			continue
		}
		rest, ok := strings.CutPrefix(path, "gs://")
		if !ok {
			return fmt.Errorf("--%s is %s, and must be a gs:// path", name, path)
		}
		if s.on("dry_run") {
			continue
		}
		// Beam would try to create a bucket whose name was mistyped.
		bucket, _, _ := strings.Cut(rest, "/")
		system, err := vfs.Of(path)
		if err == nil {
			_, err = system.Stat(ctx, "gs://"+bucket)
		}
		if err != nil {
			return fmt.Errorf("--%s: %w", name, err)
		}
	}
	return nil
}

// armFamilies are Compute Engine's machine families with Arm processors.
var armFamilies = []string{"t2a", "c4a", "n4a"}

func (s settings) arch() string {
	family, _, _ := strings.Cut(cmp.Or(s.get("worker_machine_type"), s.get("machine_type")), "-")
	if slices.Contains(armFamilies, family) {
		return "arm64"
	}
	return "amd64"
}

// submit has Beam translate, stage and create the job, but not wait for it.
func submit(ctx context.Context, p *beam.Pipeline, flags settings, binary string) (result beam.PipelineResult, err error) {
	all := map[string]string{}
	maps.Copy(all, flags)
	all["async"], all["execute_async"], all["worker_binary"] = "true", "true", binary
	if flags.get("job_name") == "" {
		all["job_name"] = "sheaf-" + time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
	}
	err = beamflags.With(all, func() (err error) {
		flag.VisitAll(func(f *flag.Flag) {
			if !slices.Contains(beamflags.ForWorkers, f.Name) {
				dataflow.DontUseFlagAsPipelineOption(f.Name)
			}
		})
		// Beam panics at some bad flags.
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("%v", r)
			}
		}()
		result, err = dataflow.Execute(ctx, p)
		return err
	})
	return result, err
}
