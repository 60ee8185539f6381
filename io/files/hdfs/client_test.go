package hdfs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These tests connect to nothing. tests/interop runs against a real cluster.
func configure(t *testing.T, properties ...string) {
	t.Helper()
	xml := "<configuration>"
	for _, p := range properties {
		name, value, _ := strings.Cut(p, "=")
		xml += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(xml+"</configuration>"), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_CONF_DIR", dir)
	t.Setenv("HADOOP_USER_NAME", "ann")
}

func TestNameNodes(t *testing.T) {
	configure(t, "fs.defaultFS=hdfs://farm", "dfs.nameservices=farm", "dfs.ha.namenodes.farm=a,b",
		"dfs.namenode.rpc-address.farm.a=127.0.0.1:1", "dfs.namenode.rpc-address.farm.b=127.0.0.1:2")
	for authority, want := range map[string]string{
		"": "127.0.0.1:1 127.0.0.1:2", "farm": "127.0.0.1:1 127.0.0.1:2", "localhost": "localhost:8020", "localhost:9000": "localhost:9000",
	} {
		options, err := clientOptions(authority)
		if got := strings.Join(options.Addresses, " "); err != nil || got != want || options.User != "ann" {
			t.Errorf("hdfs://%s/ is %s at %q, %v; want %q", authority, options.User, got, err, want)
		}
	}
}

func TestConfigurationMistakes(t *testing.T) {
	configure(t, "fs.defaultFS=s3a://bucket", "hadoop.security.authentication=kerberos")
	t.Setenv("KRB5_CONFIG", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", "")
	for authority, want := range map[string]string{"": "no name node is known", "localhost": "run kinit"} {
		if _, err := clientOptions(authority); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("hdfs://%s/: %v, want %q", authority, err, want)
		}
	}
}
