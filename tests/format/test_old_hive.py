"""Our files in the readers of Hive 1 and 2, and theirs in ours."""

import operator
from datetime import datetime

import pyarrow.dataset as ds
import pytest
from old_readers import PARQUET_PACKAGES, old_readers

from support import orc
from support.program import job

pytestmark = pytest.mark.slow

COMPARISONS = {"eq": operator.eq, "gt": operator.gt, "ltEq": operator.le}
# A Hive type, Parquet's name for its filters, and the values of a column that also has nulls.
COLUMNS = [
    ("int", "int", [5, 7, 5]),
    ("bigint", "long", [-9, -2]),
    ("float", "float", [1.5, 2.5]),
    ("double", "double", [-0.5, 3.0]),
    ("boolean", "boolean", [True]),
    ("string", "binary", ["paid"]),
    ("string", "binary", ["ab", "a中", "c", ""]),
    ("string", "binary", ["order-1", "order-é", "order-"]),
    ("string", "binary", ["杭州", "上海", "x"]),
    ("string", "binary", ["x" * 70 + "a", "x" * 70 + "b"]),
    ("string", "binary", []),
]


@pytest.fixture(scope="module")
def hive():
    with old_readers() as readers:
        yield readers


@pytest.mark.parametrize(("hive_type", "kind", "values"), COLUMNS)
def test_a_pushed_down_filter_loses_no_row(convert, hive, hive_type, kind, values):
    cells = [None, *values, None]
    records = [{"id": number, "v": cell} for number, cell in enumerate(cells)]
    file = convert({"id": "int", "v": hive_type}, records).file
    names = ["eq"] if kind in ("boolean", "binary") else COMPARISONS
    for version in PARQUET_PACKAGES:
        assert hive.filter(version, file, "v", kind, "eq", None)[1] == [0, len(cells) - 1]
        present = list(range(1, len(cells) - 1))
        assert hive.filter(version, file, "v", kind, "notEq", None)[1] == present
        for name in names:
            for value in values:
                ids = [number for number in present if COMPARISONS[name](cells[number], value)]
                assert hive.filter(version, file, "v", kind, name, value)[1] == ids


def test_a_nan_beside_nulls_hides_no_row(convert, hive):
    records = [{"id": 0, "v": "NaN"}, {"id": 1}, {"id": 2, "v": 4}]
    file = convert({"id": "int", "v": "double"}, records).file
    for version in PARQUET_PACKAGES:
        assert hive.filter(version, file, "v", "double", "eq", 4)[1] == [2]


def test_old_and_new_readers_skip_row_groups(convert, hive):
    records = [{"id": 0, "n": 5, "s": "new", "city": "上海"}, {"id": 1}]
    records += [{"id": 2, "n": 7, "s": "paid", "city": "杭州"}]
    file = convert({"id": "int", "n": "int", "s": "string", "city": "string"}, records).file
    for version in PARQUET_PACKAGES:
        assert hive.filter(version, file, "n", "int", "gt", 7) == (0, [])
        assert hive.filter(version, file, "s", "binary", "eq", "shipped") == (0, [])
    (fragment,) = ds.dataset(file).get_fragments()
    for name, absent in {"n": 8, "s": "pending", "city": "Paris"}.items():
        assert fragment.split_by_row_group(ds.field(name) == absent) == []
    assert len(fragment.split_by_row_group(ds.field("city").is_null())) == 1


SEASONS = ["2024-07-01 12:00:00.0", "2024-01-15 12:00:00.5", "1988-07-01 00:30:00.123456"]
SEASONS += ["1965-07-01 12:00:00.0", "2050-07-01 12:00:00.0"]
ZONES = ["America/New_York", "Australia/Sydney", "Asia/Shanghai"]


def times_in(sluice, file, zone):
    reader = {"defaultFS": "file:///", "path": str(file), "fileType": "orc", "column": ["*"]}
    content = job("hdfsreader", reader, "streamwriter", {})
    output = sluice.run(content | {"common": {"column": {"timeZone": zone}}}).ok().stdout
    return list(map(datetime.fromisoformat, output.split("任务启动时刻")[0].strip().splitlines()))


@pytest.mark.parametrize("zone", ZONES)
def test_orc_has_the_same_clock_time_in_every_reader(convert, sluice, zone):
    texts = [*SEASONS, "1970-01-01 03:00:00.5", "1850-01-01 00:00:00.0", *SEASONS]
    records = [{"v": text} for text in texts]
    file = convert({"v": "timestamp"}, records, common={"timeZone": zone}, fileType="orc").file
    times = list(map(datetime.fromisoformat, texts))
    assert [row["v"] for row in orc.read_pyarrow(file)] == times_in(sluice, file, zone) == times
    with old_readers(zone) as hive:
        shown = list(map(datetime.fromisoformat, hive.read_orc(file)))
    assert shown[: len(SEASONS)] == shown[-len(SEASONS) :] == times[: len(SEASONS)]


@pytest.mark.parametrize("zone", ZONES)
def test_orc_without_a_zone_is_read_in_the_jobs(sluice, sql, zone):
    file = sql.lake / "t" / "000000_0"
    with old_readers(zone) as hive:
        hive.write_orc(file, SEASONS)
    times = list(map(datetime.fromisoformat, SEASONS))
    assert times_in(sluice, file, zone) == times
    script = "CREATE EXTERNAL TABLE t (`at` timestamp) STORED AS ORC LOCATION '${lake}/t'; FROM t"
    assert list(map(datetime.fromisoformat, sql.column(script, "--time-zone", zone))) == times
