"""Plugins that were built against a release's headers load and run in main."""

import json

import pytest
from scenarios import RELEASES, SAMPLES

from support.program import job


@pytest.fixture(params=RELEASES)
def run(request, kit):
    """Builds the release's plugins of these roles, and runs a job."""
    released = SAMPLES / request.param / "kit"

    def build_and_run(content, *roles):
        for role in roles:
            source = (released / f"sample{role}.c").read_text()
            kit.compile(role, source, include=released / "include")
        return kit.sluice.run(content, env=kit.env).ok()

    return build_and_run


def test_a_reader_fills_a_built_in_writer(run):
    content = job("samplereader", {"rows": 3, "text": "hi"}, "streamwriter", {})
    assert run(content, "reader").stdout.startswith("0\thi\n1\thi\n2\thi\n")


def test_a_transformer_and_a_writer_take_a_built_in_readers_rows(run, files):
    files.out.mkdir()
    source = files.records([[1, "a"], [None, "b"], [3, "c"]], n="long", s="string")
    content = job(*source, "samplewriter", {"path": str(files.out)})
    step = {"name": "sampletransformer", "parameter": {"columnIndex": 0}}
    content["job"]["content"][0]["transformer"] = [step]
    assert run(content, "transformer", "writer").report["filtered"] == 1
    rows = [json.loads(line) for line in files.content().splitlines()]
    assert rows == [{"n": 1, "s": "a"}, {"n": 3, "s": "c"}]


def test_a_decoder_decodes_a_topic(run, kafka):
    topic = kafka.create_topic()
    kafka.produce(topic, ["a=1&b=2", "c=3"])
    source = {"server": kafka.bootstrap, "topic": topic, "decoder": "sampledecoder"}
    content = job("kafkareader", source, "streamwriter", {})
    assert run(content, "decoder").stdout.startswith("0\ta\t1\n0\tb\t2\n1\tc\t3\n")
