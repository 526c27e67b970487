"""The syntax of job files, and their variables."""

import json
import random

import pytest


def with_constant(file_job, literal):
    """The job's text, with `literal` as the value of a constant that goes into `name`."""
    file_job.write_rows(1)
    file_job.reader["column"] = ["id", {"value": "LITERAL"}]
    return file_job.text.replace('"LITERAL"', literal)


def constant(file_job, literal, *arguments):
    file_job.sluice.run(with_constant(file_job, literal), *arguments).ok()
    return file_job.rows()[0]["name"]


@pytest.mark.parametrize(
    "respell",
    [
        pytest.param(lambda text: "\ufeff" + text.replace("\n", "\r\n"), id="bom-crlf"),
        pytest.param(lambda text: "// it's a job\n" + text.replace("\n", ' // a "\n'), id="//"),
        pytest.param(lambda text: text.replace("\n", "/* a\n ' */"), id="/**/"),
        pytest.param(lambda text: text.replace('"', "'"), id="single-quotes"),
        pytest.param(lambda text: text.replace('"fileName"', "fileName"), id="bare-key"),
        pytest.param(lambda text: text.replace("\n", ",\n").rstrip(","), id="surplus-commas"),
        pytest.param(lambda text: text.replace(",\n", "\n"), id="missing-commas"),
        pytest.param(lambda text: text.replace('"channel": 1', '"channel": +1'), id="plus"),
        pytest.param(
            lambda text: text.replace('"channel": 1', '"channel": 0, "channel": 1'), id="duplicate"
        ),
        pytest.param(lambda text: text.replace("\n ", "\n\u00a0\u3000"), id="pasted-spaces"),
    ],
)
def test_loose_syntax_gives_the_same_job(file_job, respell):
    result = file_job.sluice.run(respell(file_job.text)).ok()
    assert file_job.ids() == [0, 1, 2]
    assert "WARN" not in result.output


def test_text_after_the_job_is_a_warning(file_job):
    assert "after the job's closing }" in file_job.sluice.run(file_job.text + "}").ok().stderr


@pytest.mark.parametrize(
    ("literal", "value"),
    [
        ('"a\nb\t\x01"', "a\nb\t\x01"),
        (r'"\x41\xe9\v\'\1\7"', "Aé\v'\x01\x07"),
        (r'"\.\#\&\[\]\@\(\)\/"', ".#&[]@()/"),
        (r'"\N \d \\N"', r"\N \d \N"),
        (r'"\u4e2d\ud83d\ude00"', "中😀"),
        ("""'say "hi"'""", 'say "hi"'),
        ('"a // b /* c */"', "a // b /* c */"),
        ("123456789012345678901234567890", "123456789012345678901234567890"),
        ("1.50", "1.50"),
        ("true", "true"),
        ('{"a": [1, "/"]}', '{"a":[1,"/"]}'),
    ],
)
def test_values_read_as_text(file_job, literal, value):
    assert constant(file_job, literal) == value


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["empty"]),
        ("[]", ["line 1, column 1", "starts with {"]),
        ('{\n "名": 1,\n "job" 1}', ["line 3, column 8", "colon"]),
        ('{"job": "abc}', ["line 1, column 9", "never closed"]),
        ('{"job": {"content": [', ['after the key "content"', "ends too early"]),
        ('{"job": “x”}', ["typographic"]),
        ('{"job": $n}', ["-DNAME=VALUE"]),
        ('{"job": hello}', ["needs quotes"]),
        (r'{"job": "C:\users"}', ["hex digits"]),
        (r'{"job": "\ud83d"}', ["surrogate"]),
        ('{"job": "中"}'.encode("gbk"), ["not UTF-8"]),
        ('{"job": 1}'.encode("utf-16"), ["UTF-16"]),
        pytest.param('{"job":' + "[" * 100_000, ["more than 64 deep"], id="deep"),
        pytest.param("{" + " " * (4 << 20) + "}", ["larger than 4 MiB"], id="large"),
        ("{}", ["job.content is required"]),
        ('{"job": {"content": [1]}}', ["job.content[0] must be an object"]),
        ('{"job": {"content": [{"reader": {"name": "x"}}]}}', ["writer is required"]),
    ],
)
def test_a_broken_file_gets_its_cause(sluice, text, words):
    path = sluice.job_file(text)
    sluice.check(path).failed(str(path), *words)


def test_an_octal_escape_is_explained(file_job):
    file_job.sluice.check(with_constant(file_job, r'"\001"')).failed("NUL", r"\u0001")


def test_a_job_that_cannot_be_read(sluice, tmp_path):
    sluice.run(tmp_path / "absent.json").failed("absent.json", "No such file")
    sluice.run(tmp_path).failed("Is a directory")


def test_damaged_jobs_never_crash(file_job):
    chance = random.Random(1)
    paths = []
    for _ in range(300):
        text = bytearray(file_job.text.encode())
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text[at : at + chance.randint(0, 30)] = chance.choice(
                [b"", b"\\", b"\\u", b"{", b"[", b"]", b"'", b'"', b"$", b"${{", b"/*", b"\xff"]
            )
        paths.append(file_job.sluice.job_file(bytes(text)))
    result = file_job.sluice.call("check", *paths).failed()
    assert result.stdout.count(": ok:") + result.stdout.count(": cannot run\n") == len(paths)


@pytest.mark.parametrize(
    ("literal", "arguments", "value"),
    [
        ('"${a}-$b"', ["-Da=1", "-D", "b=x=y"], "1-x=y"),
        ('"$dt $dt2 ${dt}2"', ["-Ddt=A", "-Ddt2=B"], "A B A2"),
        ('"$dt2 costs $5 or $"', ["-Ddt=A"], "$dt2 costs $5 or $"),
        ('"${a}"', ["-Da=1", "-p", "-Da=2"], "2"),
        ('"${a}|${b}|${c}"', ["-p", """ -Da='x y'  -Db="it's" -Dc=1\\ 2"""], "x y|it's|1 2"),
        ('"${a}"', ["-p-Da=`id`$HOME*"], "`id`$HOME*"),
        ('"${a}"', ["--params=-Da='$b!' -Db=inner"], "inner!"),
        ("${whole}", ['-Dwhole="fragment"'], "fragment"),
        ('"x" // ${unset}\n', [], "x"),
    ],
)
def test_variables(file_job, literal, arguments, value):
    assert constant(file_job, literal, *arguments) == value


def test_variables_in_keys_and_before_a_brace(file_job):
    text = json.dumps(file_job.content).replace('"channel": 1}', '"${key}":$n}')
    assert "channels 4" in file_job.sluice.check(text, "-Dkey=channel", "-Dn=4").ok().stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], ["${dt} is not set", "-Ddt="]),
        (["-Ddt="], ["${dt} is empty"]),
        (["-Ddt=$dt"], ["refers to itself"]),
        (
            ["-Ddt=$v0", "-Dv9=x", *(f"-Dv{n}=" + f"$v{n + 1}" * 9 for n in range(9))],
            ["larger than 4 MiB"],
        ),
    ],
)
def test_a_variable_without_a_value_stops_the_job(file_job, arguments, words):
    text = with_constant(file_job, '"${dt}"')
    file_job.sluice.run(text, *arguments, env={"dt": "not a variable"}).failed(*words)
    assert not file_job.target.exists()
