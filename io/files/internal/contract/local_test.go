package contract_test

import (
	"testing"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files/internal/contract"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestLocal(t *testing.T) { contract.Run(t, contract.Target{Root: t.TempDir()}) }
