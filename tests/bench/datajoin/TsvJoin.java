import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.contrib.utils.join.DataJoinMapperBase;
import org.apache.hadoop.contrib.utils.join.DataJoinReducerBase;
import org.apache.hadoop.contrib.utils.join.TaggedMapOutput;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;

/**
 * An inner join of two TSV files on their first column, with DataJoin in local mode.
 * Usage: TsvJoin LEFT RIGHT OUTDIR THREADS. It does without DataJoinJob, which compresses
 * its output and looks for the job's end only once a minute.
 */
public class TsvJoin {
  public static class Line extends TaggedMapOutput {
    final Text text = new Text();

    @Override public Writable getData() { return text; }

    @Override public void write(DataOutput out) throws IOException {
      tag.write(out);
      text.write(out);
    }

    @Override public void readFields(DataInput in) throws IOException {
      tag.readFields(in);
      text.readFields(in);
    }
  }

  public static class Tagger extends DataJoinMapperBase {
    private final Line line = new Line();
    private final Text key = new Text();

    @Override protected Text generateInputTag(String file) {
      return new Text(file.endsWith(job.get("left.name")) ? "a" : "b");
    }

    @Override protected TaggedMapOutput generateTaggedMapOutput(Object value) {
      Text whole = (Text) value;
      int tab = whole.find("\t");
      key.set(whole.getBytes(), 0, tab);
      line.text.set(whole.getBytes(), tab + 1, whole.getLength() - tab - 1);
      line.setTag(inputTag);
      return line;
    }

    @Override protected Text generateGroupKey(TaggedMapOutput record) { return key; }
  }

  public static class Joiner extends DataJoinReducerBase {
    private static final byte[] TAB = {'\t'};
    private final Line joined = new Line();

    @Override protected TaggedMapOutput combine(Object[] tags, Object[] values) {
      if (tags.length < 2) {
        return null;
      }
      Text right = ((Line) values[1]).text;
      joined.text.set(((Line) values[0]).text);
      joined.text.append(TAB, 0, 1);
      joined.text.append(right.getBytes(), 0, right.getLength());
      return joined;
    }
  }

  public static void main(String[] args) throws IOException {
    JobConf job = new JobConf(TsvJoin.class);
    job.set("left.name", new Path(args[0]).getName());
    job.set("hadoop.tmp.dir", new java.io.File("hadoop-tmp").getAbsolutePath());
    job.setLong("datajoin.maxNumOfValuesPerGroup", Long.MAX_VALUE);
    job.setInt("mapreduce.client.completion.pollinterval", 50);
    job.setInt("mapreduce.client.progressmonitor.pollinterval", 50);
    job.set("mapreduce.local.map.tasks.maximum", args[3]);
    job.set("mapreduce.local.reduce.tasks.maximum", args[3]);
    job.setNumReduceTasks(Integer.parseInt(args[3]));
    job.setMapperClass(Tagger.class);
    job.setReducerClass(Joiner.class);
    job.setMapOutputValueClass(Line.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(Text.class);
    FileInputFormat.setInputPaths(job, new Path(args[0]), new Path(args[1]));
    FileOutputFormat.setOutputPath(job, new Path(args[2]));
    JobClient.runJob(job);
  }
}
