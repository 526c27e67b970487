"""Names that a cluster decodes twice, and folders that it lists but does not find."""

import pytest

from support.fault_proxy import FOREVER
from support.hdfs import remote_exception

NAMES = ["plain", "a+b", "a b", "a%41", "aA", "100%", "x%2Fy"]


@pytest.fixture
def lake(sql, proxied, tmp_path):
    """A table at the proxied folder, whose partitions have odd names."""
    config = tmp_path / "config"
    config.write_text("".join(f"{k}={v}\n" for k, v in proxied.address["hadoopConfig"].items()))

    def run(script):
        return sql.run(script, "--config", config, "--format", "csv")

    place = f"LOCATION 'hdfs://lake{proxied.folder}'"
    run(f"CREATE EXTERNAL TABLE t (id int) PARTITIONED BY (p string) {place}").ok()
    return run


def read_text(files, target, **keys):
    reader = target.address | {"fileType": "text", "column": [{"index": 0, "type": "string"}]}
    return files.run(("hdfsreader", reader | keys))


@pytest.mark.parametrize("twice", [False, True])
def test_every_folder_is_read_under_its_own_name(files, proxied, proxy, twice):
    for name in NAMES:
        proxied.write(f"{name}/{name}.txt", f"{name}\n".encode())
    proxy.decodes_twice = twice
    read_text(files, proxied).ok()
    assert sorted(value for (value,) in files.rows()) == sorted(NAMES)


def test_a_table_on_a_cluster_that_decodes_twice(lake, proxied, proxy):
    proxy.decodes_twice = True
    lake("INSERT INTO t VALUES (1, 'a+b'), (2, 'a b'), (3, '12:00'), (4, '5%')").ok()
    folders = [name.split("/")[0] for name in proxied.data_names()]
    assert folders == ["p=12%3A00", "p=5%25", "p=a b", "p=a+b"]
    found = lake("SELECT * FROM t ORDER BY id").ok().stdout
    assert found.splitlines() == ["id,p", "1,a+b", "2,a b", "3,12:00", "4,5%"]


def test_a_job_writes_where_it_says_on_a_cluster_that_decodes_twice(sluice, proxied, proxy):
    proxy.decodes_twice = True
    sluice.run(proxied.job([1], path=f"{proxied.folder}/a+b%41"), "--run-id", "1").ok()
    assert {name.split("/")[0] for name in proxied.names()} == {"a+b%41"}
    assert proxied.ids() == [1]


def lose(proxy, folder):
    missing = remote_exception(404, "FileNotFoundException")
    proxy.inject(lambda request: request.path.endswith(folder), missing, times=FOREVER)


def test_a_listed_folder_that_is_not_found_fails_a_job(files, proxied, proxy):
    for name in ["kept", "lost", "_temporary"]:
        proxied.write(f"{name}/part", b"x\n")
    lose(proxy, "/_temporary")
    read_text(files, proxied).ok()
    lose(proxy, "/lost")
    for glob in ["", "/*", "/*/part"]:
        read_text(files, proxied, path=proxied.folder + glob).failed("lost/ was listed, but")


def test_a_listed_folder_that_is_not_found_fails_a_query(lake, proxied, proxy):
    proxied.write("p=lost/part", b"x")
    lose(proxy, "/p=lost")
    lake("SELECT * FROM t").failed("p=lost/ was listed, but is not found")
