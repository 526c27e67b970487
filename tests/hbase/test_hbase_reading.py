"""What the readers make of cells that HBase's Java client wrote."""

import json
from datetime import date

import pytest
from hbase_jobs import LENIENT, STRICT, fill, numbered, read, reader, span, table_reader, writer

from support.file_jobs import dead_letters, named
from support.parquet import read_pyarrow
from support.program import job

ROWS = numbered(100)


@pytest.fixture(scope="module")
def regions(hbase):
    table = hbase.create_table(splits=["000025", "000050", "000075"])
    hbase.move(table, hbase.second, "000050")
    fill(hbase, table, ROWS)
    return table


@pytest.fixture
def table(hbase):
    return hbase.create_table(["d", "e"], versions=5)


def test_every_type(files, hbase, table):
    values = {"boolean": True, "short": -2, "int": -70000, "long": -(2**63), "float": 1.1}
    values |= {"double": 1e-300, "string": "城市 😀"}
    cells = [("k", f"d:{kind}", hbase.encode(kind, value)) for kind, value in values.items()]
    hbase.put(table, [*cells, ("k", "e:day", "01/05/2019"), ("k", "e:raw", b"a\\\x00\xff")])
    hbase.put(table, [("k", "e:time", "2019-05-01 08:09:10")])
    day = {"name": "e: day", "type": "Date", "format": "dd/MM/yyyy"}
    more = [day, "e:time date", "e:raw binarystring", "e:missing long"]
    constants = [{"type": "long", "value": "7"}, {"type": "string", "value": "c"}]
    typed = [f"d:{kind} {kind}" for kind in values]
    assert read(files, reader(hbase.config, table, "ROWKEY", *typed, *more, *constants)) == [
        [
            *["k", *values.values(), "2019-05-01 00:00:00", "2019-05-01 08:09:10"],
            *[r"a\x5C\x00\xFF", None, 7, "c"],
        ]
    ]


@pytest.mark.optimised
def test_a_row_past_the_limit_fails_the_job(files, hbase, table):
    columns = [f"d:{number}" for number in range(8)]
    for column in columns:
        hbase.put(table, [("wide", column, b"x" * (9 << 20))])

    def run(wanted):
        return files.run(reader(hbase.config, table, *wanted), cap_mib=768)

    run(columns).failed("64 MiB", table, "wide")
    assert files.written() == []
    run(columns[:7]).ok()
    assert files.rows() == [["x" * (9 << 20)] * 7]
    hbase.drop(table)


def test_empty_missing_and_unlisted_cells(files, hbase, table):
    hbase.put(table, [("a", "d:s", ""), ("a", "d:n", ""), ("b", "d:other", "x")])
    hbase.put(table, [("c", "d:s", "old", 1), ("c", "d:s", "new", 2), ("d", "d:s", "gone", 1)])
    hbase.delete(table, "d")
    source = reader(hbase.config, table, "rowkey", "d:s", "d:n long")
    assert read(files, source) == [["a", "", None], ["c", "new", None]]
    assert read(files, reader(hbase.config, table, "rowkey")) == [["a"], ["b"], ["c"]]


def test_cells_that_are_not_of_their_type_are_dirty(files, hbase, table):
    cells = [("digits", "d:n", "123456789"), ("short", "d:n", "1"), ("text", "d:s", b"\xff")]
    cells += [("nan", "d:f", hbase.encode("double", "NaN")), ("good", "d:s", "x")]
    hbase.put(table, cells)
    source = reader(hbase.config, table, "rowkey", "d:n long", "d:s", "d:f double")
    result = files.run(source, **LENIENT).ok()
    assert files.rows() == [["good", None, "x", None]]
    letters = dead_letters(result)
    assert [json.loads(letter["raw"])["rowkey"] for letter in letters] == [
        "digits",
        "nan",
        "short",
        "text",
    ]
    assert "read it as a string" in letters[0]["reason"]
    assert letters[3]["position"] == f"table {table} row text"
    assert json.loads(letters[3]["raw"])["d:s"] == r"\xFF"


def test_encoding(files, hbase, table):
    hbase.put(table, [(hbase.encode("GBK", "键"), "d:v", hbase.encode("GBK", "城市"))])
    source = reader(hbase.config, table, "rowkey", "d:v", encoding="GBK")
    assert read(files, source) == [["键", "城市"]]


def test_bytes_pass_from_table_to_table(files, hbase, table):
    copy = hbase.create_table()
    hbase.put(table, [(b"\x00\xff", "d:v", bytes(range(256)))])
    source = reader(hbase.config, table, "rowkey bytes", "d:v bytes")
    files.run(source, writer(hbase.config, copy, "d:v bytes"), **STRICT).ok()
    assert hbase.rows(copy) == hbase.rows(table)


def test_a_wide_row_that_comes_in_pieces_is_one_record(files, hbase, table):
    names = [f"d:{number:03}" for number in range(150)]
    hbase.put(table, [(key, name, key + name * 9000) for key in "ab" for name in names])
    source = reader(hbase.config, table, "rowkey", *names, scanBatchSize=100)
    assert read(files, source) == [[key, *(key + name * 9000 for name in names)] for key in "ab"]
    hbase.drop(table)


@pytest.mark.parametrize(("most", "times"), [("-1", [3, 2, 1]), (2, [3, 2])])
def test_a_record_for_each_version(files, hbase, table, most, times):
    hbase.put(table, [("k", "d:v", f"v{time}", time) for time in [1, 2, 3]])
    hbase.put(table, [("k", "e:n", hbase.encode("int", 7), 9), ("k", "e:unlisted", "x")])
    keys = {"mode": "multiVersionFixedColumn", "maxVersion": most}
    assert read(files, reader(hbase.config, table, "d:v", "rowkey", "e:n int", **keys)) == [
        *(["k", "d:v", time, f"v{time}"] for time in times),
        ["k", "e:n", 9, "7"],
    ]


@pytest.mark.parametrize(
    ("ranges", "expected", "tasks"),
    [
        (span("", ""), ROWS, 4),
        (span("000020", "000050"), ROWS[20:50], 2),
        (span("000075", ""), ROWS[75:], 1),
        (span("000030", "000030"), [], 0),
        ([span("000090", ""), span("", "000002")], ROWS[:2] + ROWS[90:], 2),
    ],
)
def test_a_task_for_each_range_and_region(files, hbase, regions, ranges, expected, tasks):
    source = reader(hbase.config, regions, "rowkey", "d:v", range=ranges, scanCacheSize=7)
    result = files.sluice.run(
        job(*source, *files.txtfile(fileFormat="json"), channel=2), "--log-level", "debug"
    ).ok()
    assert sorted(files.rows()) == expected
    assert result.output.count(" takes {") == tasks


def test_a_range_with_its_separator_leaves_out_longer_names(files, hbase, table):
    fill(hbase, table, [[key, ""] for key in ["shop.order.1", "shop.order/", "shop.order_item.1"]])
    source = reader(hbase.config, table, "rowkey", range=span("shop.order.", "shop.order/"))
    assert read(files, source) == [["shop.order.1"]]


def test_overlaps_are_read_once(files, hbase, regions):
    entries = [
        {"table": regions, "range": [span("000010", "000030"), span("000012", "000014")]},
        {"table": f"default:{regions}", "range": [span("000020", "000060")]},
    ]
    source = table_reader(hbase.config, entries, "rowkey", "d:v")
    assert sorted(read(files, source)) == ROWS[10:60]


def test_a_merge_keeps_the_newest_row_of_each_key(files, hbase, table):
    other = hbase.create_table(splits=["db.t_0.2"])
    hbase.put(table, [("db.t_0.1", "d:v", "old", 1), ("db.t_0.1", "d:w", "since removed", 1)])
    hbase.put(table, [("db.t_0.2", "d:v", "new", 9), ("db.t_0.3", "d:v", "listed first", 5)])
    hbase.put(other, [("db.t_0.1", "d:v", "new", 2), ("db.t_0.2", "d:v", "old", 8)])
    hbase.put(other, [("db.t_0.3", "d:v", "new", 5), ("db.t_1.1", "d:v", "another shard", 1)])
    entries, columns = [{"table": table}, {"table": other}], ["rowkey", "d:v", "d:w"]
    assert len(read(files, table_reader(hbase.config, entries, *columns))) == 7
    result = files.run(table_reader(hbase.config, entries, *columns, merge=True)).ok()
    assert files.rows() == [
        *([f"db.t_0.{key}", "new", None] for key in [1, 2, 3]),
        ["db.t_1.1", "another shard", None],
    ]
    assert result.report["filtered"] == 3


def test_a_missing_table_or_family_is_an_error(files, hbase, regions):
    entries = [{"table": regions}, {"table": f"{regions}x"}]
    files.run(table_reader(hbase.config, entries, "d:v")).failed(f"{regions}x", "no such table")
    files.run(reader(hbase.config, regions, "x:v")).failed(regions, 'no column family "x"')
    assert files.written() == []


def test_binary_keys_and_date(files, hbase, table):
    daily = hbase.create_table(name=f"{table}_20190501", splits=[b"\x80"])
    hbase.put(daily, [(bytes([byte]), "d:v", str(byte)) for byte in [0, 0x7F, 0x80, 0xFE, 0xFF]])
    entries = [{"table": table + "_{date}", "range": [span(r"\x7f", r"\xFF")]}]
    source = table_reader(hbase.config, entries, "d:v", date="20190501", isBinaryRowkey=True)
    assert read(files, source) == [["127"], ["128"], ["254"]]
    source = reader(hbase.config, daily, "d:v", range=span(r"\xFF", "", isBinaryRowkey=True))
    assert read(files, (source[0], source[1] | {"date": "1999-01-01"})) == [["255"]]


def test_settings_come_from_the_site_file_and_a_dead_member_is_passed(
    files, hbase, regions, tmp_path, monkeypatch, closed_port
):
    host, port = hbase.zookeeper.split(":")
    settings = {"quorum": f"{host}:{closed_port}, {host}", "property.clientPort": port}
    properties = "".join(
        f"<property><name>hbase.zookeeper.{key}</name><value>{value}</value></property>"
        for key, value in settings.items()
    )
    (tmp_path / "hbase-site.xml").write_text(f"<configuration>{properties}</configuration>")
    monkeypatch.setenv("HBASE_CONF_DIR", str(tmp_path))
    assert sorted(read(files, reader({}, regions, "rowkey", "d:v"))) == ROWS


def test_a_blank_cell_is_a_null_number_or_date(files, hbase):
    table = hbase.create_table()
    hbase.put(table, [("k", "d:blank", " \t"), ("k", "d:empty", ""), ("k", "d:at", "1000000000")])
    seconds = {"name": "d:at", "unit": "seconds"}
    source = reader(hbase.config, table, "d:blank", "d:empty", "d:blank date", seconds)
    columns = named(a="bigint", b="decimal(9,2)", c="timestamp", d="date")
    files.run(source, files.hive(fileType="parquet", column=columns)).ok()
    assert read_pyarrow(files.out) == [{"a": None, "b": None, "c": None, "d": date(2001, 9, 9)}]
