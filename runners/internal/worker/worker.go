// Package worker finds or builds the binary that a cluster's workers run.
//
// Beam always compiles the program again, from a source folder that an installed
// program does not have.
package worker

import (
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
)

var machines = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}

// Binary returns the path of this program for Linux on arch, "amd64" or "arm64".
// It is the given path if there is one, else the running binary if that is fit,
// else a new build, which remove deletes. An empty arch is one that is not known:
// the given path may then be for either, and the default is amd64.
func Binary(ctx context.Context, given, arch string, status io.Writer) (path string, remove func(), err error) {
	anyArch := arch == ""
	arch = cmp.Or(arch, "amd64")
	if given != "" {
		if _, err := os.Stat(given); err != nil {
			return "", nil, fmt.Errorf("--worker_binary: %w", err)
		}
		// It may be linked dynamically, for an image of the user's own.
		if built, _ := inspect(given); built == "" || built != arch && !anyArch {
			return "", nil, fmt.Errorf("--worker_binary %s is not a program for linux/%s; build it with %s", given, arch, target(arch))
		}
		return given, func() {}, nil
	}
	if self, err := os.Executable(); err == nil && runtime.GOOS == "linux" {
		if built, static := inspect(self); built == arch && static {
			return self, func() {}, nil
		}
	}
	fmt.Fprintf(status, "building a static linux/%s worker, which takes a few minutes the first time\n", arch)
	return thisProgram().build(ctx, arch)
}

// inspect returns the architecture of a Linux program, or "", and whether it needs no C library.
func inspect(path string) (arch string, static bool) {
	file, err := elf.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	return machines[file.Machine], !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
