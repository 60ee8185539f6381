package sheaf.interop;

import java.util.Arrays;
import org.apache.accumulo.core.client.rfile.RFile;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Value;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.SnappyCodec;

/**
 * The peer of sheaf's benchmarks. The commands that read print a sum.
 *
 * <pre>
 * read FILE
 * write FILE CODEC COUNT TEXT   COUNT records whose values are slices of the file TEXT
 * rfile-read FILE...
 * rfile-write FOLDER COUNT      COUNT rows like Rya's, dealt out to three files
 * </pre>
 */
public final class Bench {
  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "rfile-read" -> readRFiles(Arrays.copyOfRange(args, 1, args.length));
      case "rfile-write" -> writeRFiles(args[1], Long.parseLong(args[2]));
      default -> sequenceFile(args);
    }
  }

  private static void readRFiles(String[] paths) {
    long sum = 0;
    try (var scanner = RFile.newScanner().from(paths).build()) {
      for (var entry : scanner) {
        sum += entry.getKey().getTimestamp() + entry.getKey().getRowData().length();
      }
    }
    System.out.println(sum);
  }

  private static void writeRFiles(String folder, long count) throws Exception {
    for (int file = 0; file < 3; file++) {
      try (var writer = RFile.newWriter().to(folder + "/F" + file + ".rf").build()) {
        for (long i = file; i < count; i += 3) {
          String row = "http://example.org/thing/" + (1_000_000_000 + i / 8) + "\0http://example.org/p" + i % 8
              + "\0" + Long.toString(i * 2654435761L, 36) + "\1\3";
          writer.append(new Key(row, "", "", 1_500_000_000_000L + i % 1000), new Value());
        }
      }
    }
  }

  private static void sequenceFile(String[] args) throws Exception {
    Configuration conf = new Configuration();
    // Hadoop at its best: no checksum files, and a buffer above the default 4 KiB.
    conf.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
    conf.setInt("io.file.buffer.size", 128 << 10);
    Path path = new Path(args[1]);
    LongWritable key = new LongWritable();
    Text value = new Text();
    if (args[0].equals("read")) {
      long sum = 0;
      try (var reader = new SequenceFile.Reader(conf, SequenceFile.Reader.file(path))) {
        while (reader.next(key, value)) {
          sum += key.get() + value.getLength();
        }
      }
      System.out.println(sum);
      return;
    }
    var compression = args[2].equals("snappy")
        ? Writer.compression(CompressionType.BLOCK, new SnappyCodec())
        : Writer.compression(CompressionType.NONE);
    byte[] text = java.nio.file.Files.readAllBytes(java.nio.file.Path.of(args[4]));
    try (var writer = SequenceFile.createWriter(conf, Writer.file(path), compression,
        Writer.keyClass(LongWritable.class), Writer.valueClass(Text.class))) {
      for (long i = 0, count = Long.parseLong(args[3]); i < count; i++) {
        key.set(i);
        value.set(text, (int) (i * 7919 % (text.length - 200)), (int) (20 + i % 140));
        writer.append(key, value);
      }
    }
  }
}
