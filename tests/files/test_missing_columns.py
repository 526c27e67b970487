"""A reader with fewer columns than hdfswriter."""

import pytest

from support import orc, parquet
from support.file_jobs import named

COLUMNS = named(dt="string", id="bigint", note="string", tags="map<string,array<int>>")
READERS = {"orc": orc.read_pyarrow, "parquet": parquet.read_pyarrow}


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("levels", [[], ["dt"]])
def test_the_rest_are_null(files, kind, levels):
    reader = files.records([("a", number) for number in range(20_000)], dt="string", id="long")
    files.run(reader, files.hive(fileType=kind, column=COLUMNS, partitionBy=levels)).ok()
    rest = {"note": None, "tags": None} | ({} if levels else {"dt": "a"})
    assert READERS[kind](files.out) == [{"id": number} | rest for number in range(20_000)]


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ({"fileType": "text", "fieldDelimiter": ","}, "a,1"),
        ({"fileType": "csv"}, "a,1,,"),
        ({"fileType": "json"}, '{"dt":"a","id":1,"note":null,"tags":null}'),
    ],
)
def test_in_text(files, keys, line):
    reader = files.records([("a", 1)], dt="string", id="long")
    files.run(reader, files.hive(column=COLUMNS, **keys)).ok()
    assert files.content().decode() == line + "\n"


def test_a_gap_in_the_middle_or_a_required_column_stops_the_job(files):
    reader = files.records([("a", "b")], dt="string", note="string")
    files.run(reader, files.hive(fileType="orc", column=COLUMNS)).failed("has 2 columns")
    schema = "message m { optional binary dt; optional binary note; required int32 n; }"
    files.run(reader, files.hive(fileType="parquet", parquetSchema=schema)).failed("has 2 columns")
