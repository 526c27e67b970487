import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.ql.io.orc.OrcFile;
import org.apache.hadoop.hive.ql.io.orc.Reader;
import org.apache.hadoop.hive.ql.io.orc.RecordReader;
import org.apache.hadoop.hive.ql.io.orc.Writer;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;

/** Answers each line of tab-separated words with one line. See old_readers.py. */
public class OldReaders {
    static final Configuration CONF = new Configuration();

    static class Row {
        Timestamp at;
    }

    public static void main(String[] arguments) throws Exception {
        CONF.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
        var output = System.out;
        System.setOut(System.err); // Parquet logs there.
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split("\t", -1);
            Path file = new Path(words[1]);
            List<String> answer =
                    switch (words[0]) {
                        case "read-orc" -> readOrc(file);
                        case "write-orc" -> writeOrc(file, List.of(words).subList(2, words.length));
                        default -> filter(words[0], file, words[2], words[3], words[4], words[5]);
                    };
            output.println(String.join("\t", answer));
        }
    }

    static List<String> readOrc(Path file) throws Exception {
        Reader reader = OrcFile.createReader(FileSystem.get(CONF), file);
        var inspector = (StructObjectInspector) reader.getObjectInspector();
        List<String> values = new ArrayList<>();
        for (RecordReader rows = reader.rows(); rows.hasNext(); )
            values.add(String.valueOf(inspector.getStructFieldsDataAsList(rows.next(null)).get(0)));
        return values;
    }

    static List<String> writeOrc(Path file, List<String> times) throws Exception {
        var inspector =
                ObjectInspectorFactory.getReflectionObjectInspector(
                        Row.class, ObjectInspectorFactory.ObjectInspectorOptions.JAVA);
        Writer writer = OrcFile.createWriter(file, OrcFile.writerOptions(CONF).inspector(inspector));
        for (String time : times) {
            Row row = new Row();
            row.at = Timestamp.valueOf(time);
            writer.addRow(row);
        }
        writer.close();
        return List.of();
    }

    /** The two versions differ only in their package, so reflection serves both. */
    static List<String> filter(
            String root, Path file, String column, String type, String operator, String text)
            throws Exception {
        Class<?> api = Class.forName(root + ".filter2.predicate.FilterApi");
        Object value =
                text.equals("null")
                        ? null
                        : switch (type) {
                            case "int" -> Integer.valueOf(text);
                            case "long" -> Long.valueOf(text);
                            case "float" -> Float.valueOf(text);
                            case "double" -> Double.valueOf(text);
                            case "boolean" -> Boolean.valueOf(text);
                            default -> call(Class.forName(root + ".io.api.Binary"), "fromString", text);
                        };
        Object predicate = call(api, operator, call(api, type + "Column", column), value);
        Object filter = call(Class.forName(root + ".filter2.compat.FilterCompat"), "get", predicate);
        Object footer = call(Class.forName(root + ".hadoop.ParquetFileReader"), "readFooter", CONF, file);
        Object schema = call(call(footer, "getFileMetaData"), "getSchema");
        Class<?> groups = Class.forName(root + ".filter2.compat.RowGroupFilter");
        var kept = (List<?>) call(groups, "filterRowGroups", filter, call(footer, "getBlocks"), schema);

        Object support = Class.forName(root + ".hadoop.example.GroupReadSupport").getConstructor().newInstance();
        Object builder = call(Class.forName(root + ".hadoop.ParquetReader"), "builder", support, file);
        Object reader = call(call(call(builder, "withConf", CONF), "withFilter", filter), "build");
        List<String> answer = new ArrayList<>(List.of(String.valueOf(kept.size())));
        for (Object row; (row = call(reader, "read")) != null; )
            answer.add((String) call(row, "getValueToString", 0, 0));
        call(reader, "close");
        return answer;
    }

    static Object call(Object target, String name, Object... arguments) throws Exception {
        for (var method : (target instanceof Class<?> type ? type : target.getClass()).getMethods()) {
            if (!method.getName().equals(name)) continue;
            try {
                return method.invoke(target, arguments);
            } catch (IllegalArgumentException otherOverload) {
                continue;
            }
        }
        throw new NoSuchMethodException(name);
    }
}
