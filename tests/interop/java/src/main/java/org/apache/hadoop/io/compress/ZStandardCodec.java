package org.apache.hadoop.io.compress;

/**
 * Stands in for Hadoop's class of this name, which needs a native library that Maven does not
 * carry. The file format around the streams is still read by Hadoop's own code.
 */
public class ZStandardCodec extends io.airlift.compress.zstd.ZstdCodec {}
