package cli

// The command has every file system, store and runner.
import (
	_ "github.com/sheaf/sheaf/io/files/gcs"      // gs://
	_ "github.com/sheaf/sheaf/io/files/hdfs"     // hdfs://
	_ "github.com/sheaf/sheaf/io/files/s3"       // s3://
	_ "github.com/sheaf/sheaf/io/table/bigtable" // --store bigtable://PROJECT/INSTANCE
	_ "github.com/sheaf/sheaf/io/table/local"    // --store local:DIR
	_ "github.com/sheaf/sheaf/runners/dataflow"  // --runner dataflow
	_ "github.com/sheaf/sheaf/runners/flink"     // --runner flink
	_ "github.com/sheaf/sheaf/runners/prism"     // --runner prism
	_ "github.com/sheaf/sheaf/runners/spark"     // --runner spark
)
