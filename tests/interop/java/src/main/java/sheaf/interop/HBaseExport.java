package sheaf.interop;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Writable;

/**
 * Writes cells, given in row order, to the file args[0] as HBase's Export does, at most args[1] to
 * a record. It runs on HBase 2, and on 0.94, whose Result is a Writable.
 */
public final class HBaseExport {
  private static final boolean OLD = Writable.class.isAssignableFrom(Result.class);

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    if (!OLD) {
      conf.setStrings("io.serializations", "org.apache.hadoop.io.serializer.WritableSerialization",
          "org.apache.hadoop.hbase.mapreduce.ResultSerialization");
    }
    int batch = Integer.parseInt(args[1]);
    try (var writer = SequenceFile.createWriter(conf, SequenceFile.Writer.file(new Path(args[0])),
        SequenceFile.Writer.keyClass(ImmutableBytesWritable.class), SequenceFile.Writer.valueClass(Result.class),
        SequenceFile.Writer.compression(SequenceFile.CompressionType.NONE))) {
      List<KeyValue> pending = new ArrayList<>();
      byte[] row = null;
      for (Cells.Cell c : Cells.read()) {
        if (row != null && (!Arrays.equals(row, c.row()) || pending.size() == batch)) {
          append(writer, row, pending);
        }
        row = c.row();
        pending.add(new KeyValue(row, c.family(), c.qualifier(), c.timestamp(),
            KeyValue.Type.codeToType((byte) c.type()), c.value()));
      }
      append(writer, row, pending);
    }
  }

  private static void append(SequenceFile.Writer writer, byte[] row, List<KeyValue> cells) throws Exception {
    Object result = OLD
        ? Result.class.getConstructor(List.class).newInstance(cells)
        : Result.class.getMethod("create", List.class).invoke(null, cells);
    writer.append((Object) new ImmutableBytesWritable(row), result);
    cells.clear();
  }
}
