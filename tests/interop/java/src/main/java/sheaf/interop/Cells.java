package sheaf.interop;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.HexFormat;
import java.util.List;

/** The cells that a test sends on standard input, one a line, with bytes in hex. */
final class Cells {
  record Cell(String file, byte[] row, byte[] family, byte[] qualifier, byte[] visibility,
      long timestamp, int type, byte[] value) {}

  static final HexFormat HEX = HexFormat.of();

  static List<Cell> read() {
    return new BufferedReader(new InputStreamReader(System.in)).lines().map(Cells::parse).toList();
  }

  private static Cell parse(String line) {
    String[] f = line.split(",", -1);
    return new Cell(f[0], HEX.parseHex(f[1]), HEX.parseHex(f[2]), HEX.parseHex(f[3]), HEX.parseHex(f[4]),
        Long.parseLong(f[5]), Integer.parseInt(f[6]), HEX.parseHex(f[7]));
  }
}
