import java.lang.invoke.MethodHandles;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.asm.MemberSubstitution;
import net.bytebuddy.dynamic.ClassFileLocator;
import net.bytebuddy.matcher.ElementMatchers;
import net.bytebuddy.pool.TypePool;
import org.apache.beam.runners.flink.FlinkJobServerDriver;
import org.apache.beam.sdk.fn.server.FnService;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.util.construction.resources.PipelineResourcesDetector;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.netty.NettyServerBuilder;
import org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;

/** One process of the test cluster. It ends when its standard input does. */
public class Node {
  public static void main(String[] args) throws Exception {
    bindBeamToLoopback();
    Thread watchdog = new Thread(Node::exitWithParent);
    watchdog.setDaemon(true);
    watchdog.start();

    String[] rest = Arrays.copyOfRange(args, 1, args.length);
    switch (args[0]) {
      case "jobmanager" -> StandaloneSessionClusterEntrypoint.main(rest);
      case "taskmanager" -> TaskManagerRunner.main(rest);
      case "jobserver" -> {
        FileSystems.setDefaultPipelineOptions(PipelineOptionsFactory.create());
        FlinkJobServerDriver.fromParams(rest).run();
      }
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  private static void exitWithParent() {
    try {
      System.in.readAllBytes();
    } catch (java.io.IOException e) {
      e.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  /**
   * Beam's servers have no authentication, and listen on every interface whatever host they are
   * given. This loads their factory with that one call replaced.
   */
  private static void bindBeamToLoopback() throws Exception {
    String factory = "org.apache.beam.sdk.fn.server.ServerFactory$InetSocketAddressServerFactory";
    byte[] patched =
        new ByteBuddy()
            .redefine(
                TypePool.Default.ofSystemLoader().describe(factory).resolve(),
                ClassFileLocator.ForClassLoader.ofSystemLoader())
            .visit(
                MemberSubstitution.strict()
                    .method(ElementMatchers.named("forPort"))
                    .replaceWith(Node.class.getMethod("onLoopback", int.class))
                    .on(ElementMatchers.named("createServer")))
            .make()
            .getBytes();
    MethodHandles.privateLookupIn(FnService.class, MethodHandles.lookup()).defineClass(patched);
  }

  public static NettyServerBuilder onLoopback(int port) {
    return NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", port));
  }

  /** Stops each job from uploading the jars, which every node has already. */
  public static class NoJars implements PipelineResourcesDetector.Factory {
    public static NoJars create() {
      return new NoJars();
    }

    @Override
    public PipelineResourcesDetector getPipelineResourcesDetector() {
      return loader -> List.of();
    }
  }
}
