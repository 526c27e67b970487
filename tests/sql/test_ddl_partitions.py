"""How partitions enter and leave the catalog."""

import shutil

import pytest
from lake_files import files_in, foreign_file, loading

NULL = "__HIVE_DEFAULT_PARTITION__"
NO_LISTING = "TBLPROPERTIES ('discover.partitions' = 'false')"


def create(sql, levels="dt string", rest=""):
    sql(
        f"CREATE EXTERNAL TABLE t (id bigint) PARTITIONED BY ({levels}) "
        f"LOCATION '${{lake}}/t' {rest}"
    )
    return sql.lake / "t"


def load(sql, number, day, *flags):
    records = [{"id": number, "dt": day}]
    source = sql.catalog.with_name("in.jsonl")
    sql.sluice.run(loading(source, sql.lake / "t", records, partitionBy=["dt"]), *flags).ok()


def partitions(sql):
    return sql.column("SHOW PARTITIONS t")


def ids(sql):
    return sql.column("SELECT id FROM t ORDER BY id")


def test_add_show_and_drop(sql):
    folder = create(sql, "dt date, hour int")
    foreign_file(folder / "dt=2019-05-01" / "hour=09", 1)
    foreign_file(sql.lake / "elsewhere", 2)
    sql("""ALTER TABLE t ADD PARTITION (hour = '09', DT = '2019-05-01')
        PARTITION (dt = DATE '2019-05-02', hour = 10) LOCATION '${lake}/elsewhere'
        PARTITION (dt = '2019-05-03', hour = NULL)""")
    assert ids(sql) == [1, 2]
    assert sql.column("SHOW PARTITIONS t PARTITION (hour = 9)") == ["dt=2019-05-01/hour=09"]
    sql.run("ALTER TABLE t ADD PARTITION (dt = '2019-05-01', hour = 9)").failed("IF NOT EXISTS")
    sql("ALTER TABLE t ADD IF NOT EXISTS PARTITION (dt = '2019-05-01', hour = 9)")
    sql("ALTER TABLE t DROP PARTITION (hour < 10)")
    assert partitions(sql) == ["dt=2019-05-02/hour=10", f"dt=2019-05-03/hour={NULL}"]
    sql(f"ALTER TABLE t DROP PARTITION (hour = '{NULL}'), PARTITION (dt <= '2019-05-02')")
    assert partitions(sql) == []
    assert len(files_in(sql.lake)) == 2
    sql("ALTER TABLE t DROP IF EXISTS PARTITION (hour = 1)")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("ADD PARTITION (dt = 'b', n = 1) PARTITION (dt = 'c')", "needs a value for n"),
        ("ADD PARTITION (dt = 'b', n = 'x')", "the partition column n is int"),
        ("ADD PARTITION (dt = 'b', n = 1, z = 2)", "no partition column z"),
        ("ADD PARTITION (dt = 'b', n = 1, n = 2)", "twice"),
        ("ADD PARTITION (dt = current_date, n = 1)", "expected a string or a number"),
        (f"ADD PARTITION (dt = '{'x' * 300}', n = 1)", "255 bytes"),
        ("ADD PARTITION (dt = 'b', n = 1) LOCATION '${lake}'", "above its table"),
        ("ADD PARTITION (dt = 'b', n = 1) LOCATION '${lake}/t/dt=a/n=1'", "location of dt=a/n=1"),
        ("DROP PARTITION (dt = 'a'), PARTITION (dt = 'b')", "no such partition"),
    ],
    ids=lambda value: value[:40],
)
def test_a_refused_change_changes_nothing(sql, change, words):
    create(sql, "dt string, n int", "; ALTER TABLE t ADD PARTITION (dt = 'a', n = 1)")
    sql.run("ALTER TABLE t " + change).failed(words)
    assert partitions(sql) == ["dt=a/n=1"]


@pytest.mark.parametrize(
    ("value", "folder"),
    [
        ("../../kept", "dt=..%2F..%2Fkept"),
        ("..", "dt=.."),
        ("a=b%2F", "dt=a%3Db%252F"),
        ("');--\\", "dt=%27);--%5C"),
        ("杭州 *", "dt=杭州 %2A"),
    ],
)
def test_no_value_leaves_its_quotes_or_the_tables_folder(sql, value, folder):
    sql.variables["v"] = value
    foreign_file(sql.lake / "kept", 0)
    sql("""CREATE DATABASE d LOCATION '${lake}'; USE d;
        CREATE TABLE t (id bigint) PARTITIONED BY (dt string);
        ALTER TABLE t ADD PARTITION (dt = '${v}');
        INSERT INTO t PARTITION (dt = '${v}') SELECT 1""")
    assert sql.column("MSCK REPAIR TABLE d.t; SHOW PARTITIONS d.t") == [folder]
    assert sql.rows("SELECT * FROM d.t WHERE dt = '${v}'") == [{"id": 1, "dt": value}]
    assert [path.name for path in (sql.lake / "t").iterdir()] == [folder]
    sql("ALTER TABLE d.t DROP PARTITION (dt = '${v}')")
    assert files_in(sql.lake) == ["kept/part-00000.parquet"]


def test_folders_of_other_programs_are_read_before_they_are_registered(sql):
    folder = create(sql, "dt string, n int")
    foreign_file(folder / "dt=a%2Fb" / "n=1", 1)
    foreign_file(folder / f"DT={NULL}" / "N=2", 2)
    assert ids(sql) == [1, 2]
    assert "added 2" in sql("MSCK REPAIR TABLE t").stderr
    assert sql("SELECT * FROM t").stderr == ""
    assert sql.rows("SELECT * FROM t ORDER BY id") == [
        {"id": 1, "dt": "a/b", "n": 1},
        {"id": 2, "dt": None, "n": 2},
    ]
    shutil.rmtree(folder / "dt=a%2Fb")
    sql("MSCK REPAIR TABLE t SYNC PARTITIONS")
    assert partitions(sql) == [f"dt={NULL}/n=2"]


def test_an_unregistered_folder_can_be_added_and_dropped(sql):
    folder = create(sql, "n int")
    for number in range(20):
        foreign_file(folder / f"n={number}", number)
    load_after_them = loading(
        sql.catalog.with_name("in"), folder / "n=99", [{"id": 99}], {"id": "bigint"}
    )
    sql.sluice.run(load_after_them).ok()
    assert ids(sql) == [*range(20), 99]
    sql("ALTER TABLE t ADD PARTITION (n = 1); ALTER TABLE t DROP IF EXISTS PARTITION (n > 2)")
    assert (ids(sql), partitions(sql)) == ([0, 1, 2], ["n=0", "n=1", "n=2"])
    sql("ALTER TABLE t ADD PARTITION (n = 7)")
    assert ids(sql) == [0, 1, 2, 7]


def test_repair_names_the_folders_that_do_not_fit(sql):
    folder = create(sql, "n int")
    for name in ("n=1", "n=x", "day=1", "_temporary", ".hive-staging=1"):
        foreign_file(folder / name, 1)
    warnings = sql("MSCK REPAIR TABLE t").stderr
    assert "t/n=x is not read" in warnings
    assert "t/day=1 is not read" in warnings
    assert "_temporary" not in warnings
    assert partitions(sql) == ["n=1"]


def test_a_table_may_take_every_folder_by_itself(sql):
    foreign_file(create(sql, rest="TBLPROPERTIES ('discover.partitions' = 'true')") / "dt=a", 1)
    assert ids(sql) == [1]


@pytest.mark.parametrize("flags", [(), ("--run-id", "first")])
def test_a_jobs_partitions_appear_and_stay_dropped(sql, flags):
    load(sql, 1, "a", *flags)
    create(sql)
    load(sql, 2, "b")
    assert ids(sql) == [1, 2]
    load(sql, 3, "c")
    sql("ALTER TABLE t DROP PARTITION (dt > 'a')")
    assert sql("SHOW PARTITIONS t", "--format", "csv").output == "partition\ndt=a\n"
    load(sql, 4, "b", "--run-id", "again")
    assert ids(sql) == [1, 2, 4]
    assert sql.column("MSCK REPAIR TABLE t; SHOW PARTITIONS t") == ["dt=a", "dt=b", "dt=c"]


@pytest.mark.parametrize(
    "drop", ["ALTER TABLE t DROP PARTITION (dt = 'a')", "MSCK REPAIR TABLE t DROP PARTITIONS"]
)
def test_a_partition_dropped_without_files_can_be_written_anew(sql, drop):
    folder = create(sql)
    load(sql, 1, "a")
    assert ids(sql) == [1]
    shutil.rmtree(folder / "dt=a")
    assert sql.column(drop + "; SHOW PARTITIONS t") == []
    load(sql, 2, "a")
    assert ids(sql) == [2]


def test_a_script_may_add_the_partition_that_its_job_wrote(sql):
    folder = create(sql)
    job = loading(sql.catalog.with_name("in.jsonl"), folder / "dt=a", [{"id": 1}], {"id": "bigint"})
    sql.sluice.run(job).ok()
    sql("ALTER TABLE t ADD PARTITION (dt = 'a')")
    assert ids(sql) == [1]


def test_the_log_alone_is_enough(sql):
    folder = create(sql, rest=NO_LISTING)
    foreign_file(folder / "dt=z", 9)
    load(sql, 1, "a", "--run-id", "1")
    assert sql("SHOW PARTITIONS t", "--format", "csv").output == "partition\ndt=a\n"
    shutil.rmtree(folder / "_sluice")
    load(sql, 2, "b", "--run-id", "1")
    assert partitions(sql) == ["dt=a", "dt=b"]


def test_a_log_pruned_past_the_mark_gives_way_to_a_listing(sql):
    folder = create(sql, rest=NO_LISTING)
    load(sql, 1, "a", "--run-id", "1")
    assert partitions(sql) == ["dt=a"]
    load(sql, 2, "b", "--run-id", "2")
    load(sql, 3, "c", "--run-id", "3")
    for record in sorted((folder / "_sluice" / "log").iterdir())[:2]:
        record.unlink()
    assert ids(sql) == [1, 2, 3]
