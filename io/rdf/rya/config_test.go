package rya_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/rdf/syntax"
)

func TestParseConfig(t *testing.T) {
	t.Setenv("SHEAF_STORE", "local:elsewhere")
	path := filepath.Join(t.TempDir(), "rya.xml")
	if err := os.WriteFile(path, []byte("\ufeff"+`<?xml version="1.0"?>
<configuration>
  <property><name>fs.defaultFS</name><value>hdfs://somewhere</value></property>
  <property><name> query.tblprefix </name><value>file_</value></property>
  <property><name>ac.auth</name><value>A, B</value></property>
  <property><name>ac.cv</name><value>A&amp;B</value></property>
  <property name="sc.use_freetext" value="TRUE"/>
</configuration>`), 0o666); err != nil {
		t.Fatal(err)
	}
	got, rest, err := rya.ParseConfig(strings.Fields("first -Drdf.tablePrefix=my_ -conf " + path + " -D rdf.tablelayout=PO -Dac.ttl=1500 " +
		"-Dsc.freetext.predicates=urn:x:a,urn:x:b -Dsc.freetext.tokenizer.class=org.apache.rya.SimpleTokenizer -Dac.mock=false " +
		"-Drdf.format=N-Triples -Dinput=a,b -Dtbl.hashprefix=true -Drdf.graph=urn:x:g --other -- -Dlast"))
	if err != nil {
		t.Fatal(err)
	}
	want := rya.Config{
		Store: "local:elsewhere", Inputs: []string{"a", "b"}, Format: syntax.NTriples,
		Read: rya.ReadOptions{Prefix: "my_", Auths: []string{"A", "B"}, Layout: rya.PO, TTL: 1500 * time.Millisecond},
		Write: rya.WriteOptions{
			Prefix: "my_", HashPrefix: true, Graph: "urn:x:g", Visibility: "A&B",
			Indexes: []rya.Index{{Kind: rya.FreeText, Predicates: []string{"urn:x:a", "urn:x:b"}, SimpleTokenizer: true}},
		},
		Notes: []string{"property ac.mock has no effect in sheaf"},
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(strings.Fields("first --other -- -Dlast"), rest); diff != "" {
		t.Error(diff)
	}
}

func TestConfigErrors(t *testing.T) {
	for args, want := range map[string]string{
		"-Dac.zk=zoo:2181":                          "--store",
		"-Dsc.cloudbase.password=hunter2":           "default credentials",
		"-Dac.auths=A":                              "ac.auths: sheaf does not know it",
		"-Dac.cv=A&":                                "bad visibility",
		"-Dac.ttl=1d":                               "milliseconds",
		"-Dtbl.hashprefix=yes":                      "neither true nor false",
		"-Drdf.tablelayout=ops":                     "use spo, po or osp",
		"-Drdf.graph=graph":                         "the graph",
		"-Drdf.tablePrefix=${user}":                 "not expanded",
		"-Drdf.tablePrefix=a -Dquery.tblprefix=b":   "means the same as",
		"-DRyaOutputFormat.coretables.enable=false": "sheaf rya index",
		"-Dac.auth":                                 "name=value",
		"-conf":                                     "needs a value",
		"-conf testdata/lexical-forms.nt":           "lexical-forms.nt",
	} {
		_, _, err := rya.ParseConfig(strings.Fields(args))
		if wantError(t, err, want); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in %q", err)
		}
	}
}
