package e2e

import (
	"strings"
	"testing"
)

func TestWrongUsageExitsWithTwo(t *testing.T) {
	sh := newShell(t)
	sh.fails(2, `unknown command "frobnicate"; choose from`, "frobnicate")
	sh.fails(2, "unknown flag: --loud", "version", "--loud")
}

func TestVersionAndCompletion(t *testing.T) {
	sh := newShell(t)
	if got := sh.ok("version").stdout; !strings.HasPrefix(got, "sheaf ") || !strings.Contains(got, "Beam ") {
		t.Errorf("version printed %q", got)
	}
	if got := sh.ok("completion", "bash").stdout; !strings.Contains(got, "__start_sheaf") {
		t.Errorf("completion printed %.200q", got)
	}
	if got := sh.ok("__complete", "vers").stdout; !strings.HasPrefix(got, "version\t") {
		t.Errorf("completing a command gave %q", got)
	}
}
