"""Whose offsets a target holds."""

import json

import pytest

from support import parquet
from support.program import job


@pytest.fixture
def run(sluice, kafka, tmp_path):
    topic = kafka.create_topic(1)
    kafka.produce(topic, [{"id": "1001"}, {"id": "1002"}])

    def run_job(name, keeps, tenant=None, file_name="rows", **keys):
        reader = {"server": kafka.bootstrap, "topic": topic, "column": ["id"]} | keys
        writer = {"defaultFS": "file:///", "path": f"{tmp_path}/t/tenant={tenant or keeps}"}
        writer |= {"fileName": file_name, "fileType": "parquet", "writeMode": "append"}
        writer |= {"column": [{"name": "id", "type": "string"}]}
        content = job("kafkareader", reader, "hdfswriter", writer)
        content["job"]["content"][0]["transformer"] = [
            {"name": "dx_filter", "parameter": {"columnIndex": 0, "paras": ["!=", keeps]}}
        ]
        path = tmp_path / f"{name}.json"
        path.write_text(json.dumps(content))
        return sluice.run(path)

    return run_job


def ids(folder):
    return sorted(row["id"] for row in parquet.read_pyarrow(folder / "t"))


def test_another_job_does_not_go_on_from_these_offsets(run, tmp_path):
    run("a", "1001").ok()
    run("b", "1002").failed("those of the job a", "fileName", "sharePosition")
    run("b", "1002", file_name="b").ok()
    assert ids(tmp_path) == ["1001", "1002"]


def test_a_job_that_is_edited_or_renamed_keeps_its_offsets(run, tmp_path):
    run("a", "1001").ok()
    run("a", "1002").ok()
    run("b", "1002").ok()
    run("c", "1001", sharePosition=True).ok()
    assert ids(tmp_path) == ["1001"]


def test_a_date_from_a_variable_makes_no_other_job(run):
    run("a", "2019-05-01 00:00", "1").ok()
    run("b", "2019-05-02 00:05", "1").ok()
