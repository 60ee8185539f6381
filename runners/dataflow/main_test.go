package dataflow_test

import (
	"testing"

	"github.com/sheaf/sheaf/internal/testkit"
)

// The tests of submission are in tests/dataflow.
func TestMain(m *testing.M) { testkit.Main(m) }
