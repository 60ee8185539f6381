package sheaf.interop;

import java.util.Map;
import java.util.TreeMap;
import org.apache.accumulo.core.client.rfile.RFile;
import org.apache.accumulo.core.client.sample.RowSampler;
import org.apache.accumulo.core.client.sample.SamplerConfiguration;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.security.Authorizations;

/**
 * Writes cells to the RFiles that they name, each called NAME.CODEC.rf, and prints what Accumulo's
 * own scanner sees in them together, with the authorizations in args. Type 4 is a put and any other
 * a delete. Blocks are tiny, so that indexes have several levels; the family "lg" has a locality
 * group; and each file holds a sample.
 */
public final class RFiles {
  public static void main(String[] args) throws Exception {
    System.setProperty("io.compression.codec.bzip2.class", JavaBzip2.class.getName());
    Map<String, TreeMap<Key, Value>> files = new TreeMap<>();
    for (Cells.Cell c : Cells.read()) {
      Key key = new Key(c.row(), c.family(), c.qualifier(), c.visibility(), c.timestamp(), c.type() != 4);
      files.computeIfAbsent(c.file(), name -> new TreeMap<>()).put(key, new Value(c.value()));
    }
    for (var file : files.entrySet()) {
      write(file.getKey(), file.getValue());
    }

    var versioning = Map.of(
        "table.iterator.scan.vers", "20,org.apache.accumulo.core.iterators.user.VersioningIterator",
        "table.iterator.scan.vers.opt.maxVersions", "1");
    var scanner = RFile.newScanner().from(files.keySet().toArray(String[]::new))
        .withAuthorizations(new Authorizations(args)).withTableProperties(versioning).build();
    StringBuilder out = new StringBuilder();
    for (var entry : scanner) {
      Key key = entry.getKey();
      for (var field : java.util.List.of(key.getRowData(), key.getColumnFamilyData(),
          key.getColumnQualifierData(), key.getColumnVisibilityData())) {
        out.append(Cells.HEX.formatHex(field.toArray())).append(',');
      }
      out.append(key.getTimestamp()).append(',').append(Cells.HEX.formatHex(entry.getValue().get())).append('\n');
    }
    scanner.close();
    System.out.print(out);
  }

  private static void write(String path, TreeMap<Key, Value> cells) throws Exception {
    String[] words = path.split("\\.");
    var properties = Map.of("table.file.compress.type", words[words.length - 2],
        "table.file.compress.blocksize", "1K", "table.file.compress.blocksize.index", "200");
    var sampler = new SamplerConfiguration(RowSampler.class.getName())
        .setOptions(Map.of("hasher", "murmur3_32", "modulus", "3"));
    try (var writer = RFile.newWriter().to(path).withTableProperties(properties).withSampler(sampler).build()) {
      for (boolean grouped : new boolean[] {true, false}) {
        if (grouped) {
          writer.startNewLocalityGroup("group", "lg");
        } else {
          writer.startDefaultLocalityGroup();
        }
        for (var cell : cells.entrySet()) {
          if (cell.getKey().getColumnFamily().toString().equals("lg") == grouped) {
            writer.append(cell.getKey(), cell.getValue());
          }
        }
      }
    }
  }
}
