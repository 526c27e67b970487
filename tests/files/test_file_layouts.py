"""Which files are read, what their headers mean, and reading back what our writers write."""

import pytest

from support.file_jobs import ANY_DIRTY, dead_letters, indexed, named

QUOTED = ['"Best ever', "b", "", 'disk 3.5"', '"whole"', '"a"b', " edge ", "#c"]


def as_hive(reader, **keys):
    return "hdfsreader", reader[1] | {"defaultFS": "file:///", "fileType": "csv"} | keys


def read_back(files, reader):
    files.input.unlink()
    files.out.rename(files.input)
    files.run(reader).ok()
    return files.rows()


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize(
    ("plugin", "keys"),
    [
        ("hdfs", {"fileType": "text", "fieldDelimiter": "\t"}),
        ("hdfs", {"fileType": "text", "fieldDelimiter": ","}),
        ("hdfs", {"fileType": "csv"}),
        ("txtfile", {}),
        ("txtfile", {"fileFormat": "text"}),
        ("txtfile", {"fileFormat": "csv"}),
    ],
)
def test_what_a_writer_writes_its_reader_reads_back(files, plugin, keys, width):
    types = {f"c{number}": "string" for number in range(width)}
    rows = [["x", text][-width:] for text in QUOTED]
    writer, reader = files.txtfile(**keys), ("txtfilereader", {"path": str(files.input)} | keys)
    if plugin == "hdfs":
        writer, reader = files.hive(column=named(**types), **keys), as_hive(reader, **keys)
    files.run(files.records(rows, **types), writer).ok()
    assert read_back(files, reader) == rows


def test_hdfsreader_takes_text_to_have_hives_nested_values(files):
    types = {"a": "array<string>", "m": "map<string,int>"}
    rows = [[["x", "y"], {"k": 1}], [None, None]]
    keys = {"fileType": "text", "fieldDelimiter": "\t"}
    files.run(files.records(rows, **types), files.hive(column=named(**types), **keys)).ok()
    reader = as_hive(files.source(""), column=indexed(*types.values()), **keys)
    assert read_back(files, reader) == rows
    files.folder_of({"other": '["x"]\t{"k":1}\n'})
    files.run(reader).failed("nestedFormat")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('1,"a"\n2,"b,c"\n', [["1", "a"], ["2", "b,c"]]),
        ('"1","a"\n', [["1", "a"]]),
        ('1,"a"\n2,"b"\n', [["1", "a"], ["2", "b"]]),
        ('1,"a"\n2,b\n', [["1", '"a"'], ["2", "b"]]),
        ('1,"a\n2,b\n3,c"\n', [["1", '"a'], ["2", "b"], ["3", 'c"']]),
    ],
)
def test_text_is_read_as_csv_only_if_it_shows_that_it_is(files, text, rows):
    files.run(as_hive(files.source(text), fileType="text")).ok()
    assert files.rows() == rows


def test_stray_quotes_join_no_lines_of_a_writers_text(files):
    reader = files.folder_of({f"part__{'0' * 32}": '"a,b\nc,d"\n'}, fileFormat="text")
    files.run(reader).ok()
    assert files.rows() == [['"a', "b"], ["c", 'd"']]


def test_quotes_that_may_join_rows_need_a_choice(files):
    text = '1\t"a\n2\tb"\n'
    files.run(files.source(text, fieldDelimiter="\t")).failed("line 1", "useTextQualifier")
    assert files.read(text, fieldDelimiter="\t", fileFormat="csv") == [["1", "a\n2\tb"]]


@pytest.mark.parametrize("column", [["*"], indexed("string", "string"), ["id", "name"]])
def test_files_are_matched_by_the_names_in_their_headers(files, column):
    contents = {f"{number}.csv": "id,name\n1,a\n" for number in range(9)}
    contents["9.csv"] = " NAME ,id\n" + "a,1\n" * 1000
    reader = files.folder_of(contents, skipHeader=True, column=column, splitSize=1024)
    writer = files.hive(fileType="json", column=named(id="string", name="string"))
    files.run(reader, writer, channel=2).ok()
    assert files.rows() == [["1", "a"]] * 1009
    for header in ("id,label", "name,name"):
        files.folder_of({"9.csv": f"{header}\n1,a\n"})
        files.run(reader).failed("9.csv", "its header has")


def test_the_first_file_may_be_the_one_in_another_order(files):
    contents = {"a": "qty,price\n2,100\n", "b": "price,qty\n100,2\n"}
    writer = files.hive(fileType="json", column=named(price="int", qty="int"))
    files.run(files.folder_of(contents, skipHeader=True), writer).failed("another order")
    files.run(files.folder_of({}, skipHeader=True, column=["price", "qty"]), writer).ok()
    assert files.rows() == [[100, 2]] * 2
    reader = files.folder_of({}, skipHeader=True, column=indexed("long", "long"))
    files.run(reader, writer).failed("qty would go into the writer's column price")
    files.run(reader).failed("another place", "by name")


@pytest.mark.parametrize(
    ("keys", "blank_rows"), [({}, 0), ({"nullFormat": ""}, 1), ({"skipBlankRows": False}, 1)]
)
def test_a_spreadsheets_empty_row_is_no_row_of_nulls(files, keys, blank_rows):
    rows = files.read("a,b\n1,2\n,\n", skipHeader=True, column=indexed("long", "long"), **keys)
    assert rows == [[1, 2]] + [[None, None]] * blank_rows


def test_the_ways_to_read_files_whose_headers_differ(files):
    reader = files.folder_of({"a": "id,jan\n1,2\n", "b": "id,feb\n3,4\n"}, skipHeader=True)
    files.run(reader).failed('no column "jan"', "columnsByPosition")
    files.run((reader[0], reader[1] | {"columnsByPosition": True})).ok()
    assert files.rows() == [["1", "2"], ["3", "4"]]
    files.run((reader[0], reader[1] | {"column": ["feb"], "supportAddMiddleColumn": True})).ok()
    assert files.rows() == [[None], ["4"]]


@pytest.mark.parametrize("header", ["", "id,sum,note\n"])
def test_a_wider_row_is_dirty_in_every_split(files, header):
    wide = ["2,1,234.50,x", "2,1,234.50,"]
    text = header + "1,5,\n" * 1000 + "\n".join(wide)
    keys = {"skipHeader": bool(header), "column": indexed("long", "long"), "splitSize": 1024}
    result = files.run(files.source(text, **keys), **ANY_DIRTY).ok()
    assert [letter["raw"] for letter in dead_letters(result)] == wide
    assert len(files.read(text, ignoreExtraFields=True, **keys)) == 1002


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("a,b\n1,2,\n3,4,\n", {}),
        ("a, b\n1, 2\n3, 4\n", {}),
        ("a,b,\n1,2\n3,4\n", {}),
        ("a,b\n1,2\na,b\n3,4\n", {}),
        ('Title "x\r\n\ra,b\n1,2\n,\n"", \n3,4\n', {"skipLines": 2, "skipBlankRows": True}),
    ],
)
def test_what_is_around_the_rows_is_left_out(files, text, keys):
    assert files.read(text, skipHeader=True, **keys) == [["1", "2"], ["3", "4"]]


def test_no_split_begins_among_the_titles(files):
    text = "title\n" * 1000 + "a,b\n" + "1,2\n" * 1000
    assert files.read(text, skipLines=1000, skipHeader=True, splitSize=1024) == [["1", "2"]] * 1000


@pytest.mark.parametrize("content", ["", "\ufeff\r\n"])
@pytest.mark.parametrize("plugin", [lambda reader: reader, as_hive], ids=["txtfile", "hdfs"])
def test_a_file_that_lacks_its_header_fails_the_job(files, plugin, content):
    contents = {"a.csv": "id\n1\n", "a.done": ""}
    files.run(plugin(files.folder_of(contents, skipHeader=True))).ok()
    files.run(plugin(files.folder_of({"b.csv": content}, skipHeader=True))).failed("b.csv is empty")
    assert files.rows() == [["1"]]
    files.run(plugin(files.folder_of({}, skipHeader=True, skipEmptyFiles=True))).ok()
    assert files.rows() == [["1"]]


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_an_empty_columnar_file_fails_the_job_unless_it_is_a_bucket(files, kind):
    reader = as_hive(files.folder_of({"000000_0": ""}), fileType=kind, column=indexed("long"))
    assert files.run(reader).ok().report["read"] == 0
    files.folder_of({f"export.{kind}": ""})
    files.run(reader).failed("is empty", "skipEmptyFiles")


@pytest.mark.parametrize("plugin", [lambda reader: reader, as_hive], ids=["txtfile", "hdfs"])
def test_hidden_and_unfinished_files_are_left_out(files, plugin):
    others = ["._a.csv", ".DS_Store", "~$a.csv", "_temporary/0/a", "d/.a.crc", "b._COPYING_"]
    others += ["b.csv.part", "b.crdownload", "b.tmp"]
    files.folder_of({"a.csv": "a\n", "base_2024/a.csv": "a\n"} | dict.fromkeys(others, "x\n"))
    for path, rows in {
        "": ["a", "a"],
        "/*": ["a", "a"],
        "/*.tmp": ["x"],
        "/._a.csv": ["x"],
    }.items():
        files.run(plugin(files.folder_of({}, path=f"{files.input}{path}"))).ok()
        assert files.rows() == [[row] for row in rows]


@pytest.mark.parametrize(
    "name",
    [
        "dt=1/base_0000005/000000_0",
        "delta_0000001_0000001_0000/bucket_00000",
        "delete_delta_12345678_12345678/bucket_00000",
        "_delta_log/00000000000000000000.json",
        ".hoodie/hoodie.properties",
        "metadata/v1.metadata.json",
    ],
)
def test_a_transactional_table_is_refused(files, name):
    for path in ("", "/*", f"/{name}"):
        reader = files.folder_of({name: "a\n"}, path=f"{files.input}{path}")
        for each in (reader, as_hive(reader), as_hive(reader, fileType="orc")):
            files.run(each).failed("deleted and replaced rows")


def test_a_file_keeps_its_order_for_a_writer_that_replaces_by_key(files, mysql):
    table = mysql.create_table("id int primary key, n int")
    text = "".join(f"{number % 10},{number}\n" for number in range(5000))
    writer = mysql.writer(table, writeMode="replace")
    files.run(files.source(text, splitSize=1024), writer, channel=3).ok()
    assert sorted(mysql.rows(table)) == [(number, 4990 + number) for number in range(10)]
