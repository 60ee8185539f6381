package hdfs

import (
	"crypto/rand"
	"os"
	"testing"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files/internal/contract"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestContract(t *testing.T) {
	nameNode := os.Getenv("SHEAF_INTEROP_HDFS")
	if nameNode == "" {
		t.Skip("needs the MiniDFSCluster that tests/interop/run starts")
	}
	contract.Run(t, contract.Target{Root: "hdfs://" + nameNode + "/contract-" + rand.Text()})
}
