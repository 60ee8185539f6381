// Package testkit holds what the tests of every package share: a TestMain that
// keeps cloud clients on loopback, the runner matrix, and access to results.
package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/runners"
	_ "github.com/sheaf/sheaf/runners/prism" // the second runner of the matrix
	"github.com/sheaf/sheaf/runners/runnertest"
)

// Main is the TestMain of a package whose tests run pipelines.
func Main(m *testing.M) {
	runners.Init()
	StayOnLoopback()
	os.Exit(m.Run())
}

// StayOnLoopback stops this process and its children from looking for cloud
// credentials, which would end in a probe of a metadata address.
func StayOnLoopback() {
	for name, value := range map[string]string{
		"GOOGLE_APPLICATION_CREDENTIALS": filepath.Join(os.TempDir(), "sheaf-test-no-credentials.json"),
		"GOOGLE_CLOUD_UNIVERSE_DOMAIN":   "googleapis.com",
		"STORAGE_EMULATOR_HOST":          "127.0.0.1:1",
		"AWS_EC2_METADATA_DISABLED":      "true",
		"AWS_ENDPOINT_URL":               "http://127.0.0.1:1",
		"AWS_ACCESS_KEY_ID":              "test",
		"AWS_SECRET_ACCESS_KEY":          "test",
		"AWS_REGION":                     "us-east-1",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
}

// OnRunners runs test as a subtest on the direct runner, on prism, and on prism
// with every bundle run twice.
func OnRunners(t *testing.T, test func(t *testing.T, runner string)) {
	t.Helper()
	for _, runner := range []string{"direct", "prism", runnertest.Twice} {
		t.Run(runner, func(t *testing.T) { test(t, runner) })
	}
}

// Try builds a pipeline and runs it. It returns the error of either step.
func Try(t testing.TB, runner string, build func(beam.Scope) error) (runners.Result, error) {
	t.Helper()
	p, s := beam.NewPipelineWithRoot()
	if err := build(s); err != nil {
		return runners.Result{}, err
	}
	return runners.Run(t.Context(), p, runners.Options{Runner: runner})
}

// Run is Try for a pipeline that must succeed.
func Run(t testing.TB, runner string, build func(beam.Scope) error) runners.Result {
	t.Helper()
	result, err := Try(t, runner, build)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
