package sheaf.interop;

import org.apache.hadoop.io.compress.BZip2Codec;
import org.apache.hadoop.io.compress.Compressor;
import org.apache.hadoop.io.compress.Decompressor;

/**
 * Hadoop's bzip2 streams, for Accumulo. Without the native library, Hadoop's codec offers a
 * compressor and a decompressor whose methods throw, and Accumulo calls them. This offers none.
 */
public final class JavaBzip2 extends BZip2Codec {
  @Override
  public Compressor createCompressor() {
    return null;
  }

  @Override
  public Decompressor createDecompressor() {
    return null;
  }
}
