package sheaf.interop;

import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/**
 * Runs HDFS on loopback with its data under args[0]. It prints the name node's address, and stops
 * when standard input ends.
 */
public final class Cluster {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.setLong("dfs.namenode.fs-limits.min-block-size", 0);
    conf.setLong("dfs.blocksize", 64 << 10); // so that small files span blocks
    try (var cluster = new MiniDFSCluster.Builder(conf, new File(args[0])).build()) {
      cluster.waitActive();
      System.out.println("127.0.0.1:" + cluster.getNameNodePort());
      System.in.readAllBytes();
    }
    System.exit(0);
  }
}
