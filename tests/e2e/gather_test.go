package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// newGatherShell has the example's households in its store.
func newGatherShell(t *testing.T) *shell {
	sh := newShell(t)
	for _, name := range []string{"layout.json", "households.jsonl"} {
		data, err := os.ReadFile("../../examples/towns/" + name)
		if err != nil {
			t.Fatal(err)
		}
		sh.write(name, string(data))
	}
	sh.ok("kiji", "create-table", "--table", "default/households", "--layout", "layout.json")
	sh.ok("kiji", "import", "--table", "default/households", "households.jsonl")
	return sh
}

func familySizeWith(flags ...string) []string {
	return append([]string{"gather", "--gatherer=family-size", "--input=format=kiji table=kiji://.env/default/households"}, flags...)
}

func TestGather(t *testing.T) {
	sh := newGatherShell(t)
	const sums = "2134\t3\n94107\t2\n94110\t3\n99999\t1\n"

	o := sh.ok(familySizeWith("--reducer=int-sum")...)
	if o.stdout != sums || !strings.Contains(o.stderr, "MISSING_ZIP_CODE") || !strings.Contains(o.stderr, "GATHERER_ROWS_PROCESSED") {
		t.Errorf("got %+v", o)
	}

	seq := familySizeWith("--output=format=seq file=out/sizes nsplits=1")
	sh.ok(seq...)
	if !strings.HasPrefix(sh.read("out/sizes/part-m-00000"), "SEQ\x06 org.apache.hadoop.io.IntWritable") || !sh.exists("out/sizes/_SUCCESS") {
		t.Error("the SequenceFile output is not whole")
	}
	sh.fails(1, "--overwrite", seq...)

	// A command line as Kiji took it. Its output is a folder, whatever its name.
	o = sh.ok("gather", "-Dmapreduce.job.queuename=etl", "-D", "mapreduce.output.textoutputformat.separator==", "--lib=/opt/lib",
		"--interactive=false", "--gatherer=org.example.FamilySizeGatherer", "--runner=prism",
		"--combiner=org.kiji.mapreduce.lib.reduce.IntSumReducer", "--reducer=org.kiji.mapreduce.lib.reduce.IntSumReducer",
		"--input=format=kiji  table=kiji://zk:2181/default/households", "--output=format=text file=a=b.txt nsplits=2 owner=me")
	if got := sh.read("a=b.txt/part-r-00000") + "/" + sh.read("a=b.txt/part-r-00001"); got != "2134=3\n94110=3\n/94107=2\n99999=1\n" ||
		!strings.Contains(o.stderr, "owner=me is ignored") {
		t.Errorf("got %q and %+v", got, o)
	}

	sh.ok(familySizeWith("--reducer=long-sum", "--output=my sizes.csv")...)
	if got := sh.read("my sizes.csv"); got != "key,value\n"+strings.ReplaceAll(sums, "\t", ",") {
		t.Errorf("got %q", got)
	}

	before, after := sh.ok(familySizeWith(`--limit-row=["h3"]`)...).lines(), sh.ok(familySizeWith(`--start-row=["h3"]`)...).lines()
	if all := slices.Sorted(slices.Values(append(before, after...))); len(all) != 5 || !slices.Contains(after, "2134\t2") {
		t.Errorf("the two halves are %q and %q", before, after)
	}

	sh.write("zips.json", strings.NewReplacer("households", "zips", "STRING", "INTEGER", "zip_code", "people").Replace(sh.read("layout.json")))
	sh.ok("kiji", "create-table", "--table", "default/zips", "--layout", "zips.json")
	sh.ok(familySizeWith("--reducer=int-sum", "--output=format=kiji table=kiji://.env/default/zips/info:people nsplits=1")...)
	if got := sh.ok("kiji", "scan", "default/zips").lines(); len(got) != 4 || got[0] != `{"@id":[2134],"info":{"people":3}}` {
		t.Errorf("got %q", got)
	}
}

func TestGatherMistakes(t *testing.T) {
	sh := newGatherShell(t)
	sh.write("stores.xml", "\ufeff<stores>\r\n<store name='zips' class='EmptyKeyValueStore'/></stores>")
	for _, c := range []struct {
		status     int
		flag, want string
	}{
		{2, "--gatherer=family", "choose from email-domain-count, family-size"},
		{2, "--reducer=sum", "choose from double-sum"},
		{2, "--output=format=hfile table=default/households file=x nsplits=0", "format=kiji"},
		{2, "--output=format=text format=seq", "format is given twice"},
		{2, "--output=format=text file=/a b", `"b" is not of the form key=value`},
		{2, "--output=format=parquet file=x", "choose from text, seq"},
		{2, "--output=format=text path=x", "it needs file=DIR"},
		{2, "--output=format=text file=x nsplits=many", "nsplits must be a number"},
		{2, "--input=format=text file=x", "only format=kiji"},
		{2, "-Dlimit", "-Dkey=value"},
		{1, "-Dlimit=1", `no parameter "limit"`},
		{1, "--input=default/homes", "households"},
		{1, "--gatherer=email-domain-count", "zip_code"},
		{1, "--kvstores=stores.xml", `no store "zips"`},
		{1, "--reducer=double-sum", "int32"},
	} {
		sh.fails(c.status, c.want, familySizeWith(c.flag)...)
	}
	sh.write("none.xml", "<stores/>")
	sh.fails(1, "none.xml is an input", familySizeWith("--kvstores=none.xml", "--output=none.xml", "--overwrite")...)
}
