package sheaf.interop;

import java.io.File;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.hadoop.io.AvroSequenceFile;
import org.apache.avro.mapred.AvroWrapper;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.MapFile;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileRecordReader;
import org.apache.hadoop.mapreduce.lib.output.MapFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.HashPartitioner;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/**
 * Reads each file with the library that its name calls for, and prints its records as Java does:
 * the file's name, a tab, and the record.
 */
public final class Files {
  private static final Configuration CONF = new Configuration();
  private static final PrintStream OUT =
      new PrintStream(new java.io.BufferedOutputStream(System.out), false, StandardCharsets.UTF_8);

  public static void main(String[] args) throws Exception {
    for (String arg : args) {
      Path path = new Path(arg);
      switch (arg.substring(arg.lastIndexOf('.') + 1)) {
        case "seq" -> sequenceFile(path);
        case "avroseq" -> avroSequenceFile(path);
        case "avro" -> avro(path);
        case "maps" -> mapFiles(path);
        default -> throw new IllegalArgumentException(arg);
      }
    }
    OUT.flush();
  }

  /** Reads in three splits, as a job would, so that the sync markers are tested too. */
  private static void sequenceFile(Path path) throws Exception {
    long size = path.getFileSystem(CONF).getFileStatus(path).getLen();
    for (long start = 0, step = size / 3 + 1; start < size; start += step) {
      InputSplit split = new FileSplit(path, start, Math.min(step, size - start), null);
      try (var reader = new SequenceFileRecordReader<Writable, Writable>()) {
        reader.initialize(split, new TaskAttemptContextImpl(CONF, new TaskAttemptID()));
        while (reader.nextKeyValue()) {
          print(path, reader.getCurrentKey() + "\t" + reader.getCurrentValue());
        }
      }
    }
  }

  private static void avroSequenceFile(Path path) throws Exception {
    var options =
        new AvroSequenceFile.Reader.Options()
            .withFileSystem(FileSystem.getLocal(CONF))
            .withInputPath(path)
            .withConfiguration(CONF);
    try (var reader = new AvroSequenceFile.Reader(options)) {
      for (Object key; (key = reader.next((Object) null)) != null; ) {
        print(path, datum(key) + "\t" + datum(reader.getCurrentValue((Object) null)));
      }
    }
  }

  private static Object datum(Object side) {
    return side instanceof AvroWrapper<?> wrapper ? wrapper.datum() : side;
  }

  private static void avro(Path path) throws Exception {
    try (var reader = new DataFileReader<>(new File(path.toString()), new GenericDatumReader<>())) {
      for (Object record : reader) {
        print(path, record.toString());
      }
    }
  }

  /** Prints every key of a job's MapFiles with the value that a partitioned look-up finds. */
  @SuppressWarnings({"rawtypes", "unchecked"})
  private static void mapFiles(Path folder) throws Exception {
    MapFile.Reader[] readers = MapFileOutputFormat.getReaders(folder, CONF);
    File[] parts = new File(folder.toString()).listFiles(File::isDirectory);
    Arrays.sort(parts);
    for (File part : parts) {
      var data = SequenceFile.Reader.file(new Path(part.getPath(), MapFile.DATA_FILE_NAME));
      try (var scan = new SequenceFile.Reader(CONF, data)) {
        var key = (WritableComparable) scan.getKeyClass().getConstructor().newInstance();
        var value = (Writable) scan.getValueClass().getConstructor().newInstance();
        while (scan.next(key)) {
          print(folder, key + "\t" + MapFileOutputFormat.getEntry(readers, new HashPartitioner(), key, value));
        }
      }
    }
  }

  private static void print(Path path, String record) {
    OUT.print(path.getName() + "\t" + record + "\n");
  }
}
