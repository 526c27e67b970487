"""What a line of JSON should become under a schema, worked out with Python's json and fractions."""

import json
import json.decoder
import json.scanner
import math
import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
TIMESTAMP = re.compile(
    r"(19|20)\d\d-\d\d-\d\dT([01]\d|2[0-3])(:[0-5]\d){2}(\.\d{6})?[+-]0\d:[03]0", re.ASCII
)


class DirtyError(Exception):
    pass


class UnmodelledError(Exception):
    """The line asks for a conversion that this model leaves out, such as an odd date."""


@dataclass
class Field:
    name: str
    kind: str
    required: bool
    declaration: str = ""
    bounds: range = range(0)  # Of an integer, or of a decimal without its point.
    scale: int = 0
    children: list = field(default_factory=list)


@dataclass
class Literal:
    """A number, true or false."""

    text: str


@dataclass
class Container:
    """An array's values, or an object's pairs with repeated keys kept."""

    text: str
    items: list


def expected_row(row, line):
    try:
        record = parse(line.decode())
    except UnicodeDecodeError as error:
        raise DirtyError from error
    if not isinstance(record, Container):
        raise DirtyError
    return convert(row, record)


def parse(text):
    try:
        # Pairs, so that a lone surrogate under a repeated key is met too.
        plain = json.loads(text, parse_constant=_refuse, object_pairs_hook=list)
        json.dumps(plain, ensure_ascii=False).encode()
    except ValueError as error:
        raise DirtyError from error
    decoder = json.JSONDecoder(parse_int=Literal, parse_float=Literal, object_pairs_hook=list)
    decoder.parse_object = _keeping_text(json.decoder.JSONObject)
    decoder.parse_array = _keeping_text(json.decoder.JSONArray)
    decoder.scan_once = json.scanner.py_make_scanner(decoder)
    return decoder.decode(text)


def _refuse(_constant):
    raise DirtyError


def _keeping_text(parse_container):
    def parse_and_keep(place, *arguments):
        items, end = parse_container(place, *arguments)
        return Container(place[0][place[1] - 1 : end], items), end

    return parse_and_keep


def _require(condition):
    if not condition:
        raise DirtyError


def convert(target, value):
    if value is None:
        _require(not target.required)
        return None
    if isinstance(value, bool):
        value = Literal(json.dumps(value))
    if target.children:
        return _nested(target, parse(value) if isinstance(value, str) else value)
    text = value if isinstance(value, str) else value.text
    if target.kind in ("string", "binary"):
        return text if target.kind == "string" else text.encode()
    _require(not isinstance(value, Container))
    if target.kind == "fixed":
        _require(isinstance(value, str) and len(text.encode()) == len(target.bounds))
        return text.encode()
    if isinstance(value, str) and not text.strip(" \t"):
        return convert(target, None)
    if target.kind == "boolean":
        return _boolean(text, quoted=isinstance(value, str))
    if target.kind in ("date", "timestamp"):
        return _time(target.kind, text)
    if isinstance(value, Literal):
        text = {"true": "1", "false": "0"}.get(text, text)
    return _real(target.kind, text) if target.kind in ("float", "double") else _exact(target, text)


def _nested(target, value):
    _require(isinstance(value, Container) and (value.text[0] == "[") == (target.kind == "list"))
    if target.kind == "list":
        return [convert(target.children[0], item) for item in value.items]
    if target.kind == "map":
        key, item = target.children
        return {convert(key, name): convert(item, member) for name, member in value.items}
    return {child.name: _member(child, value.items) for child in target.children}


def _member(target, pairs):
    # The last of a repeated name wins, but each has to fit.
    exact = [convert(target, value) for name, value in pairs if name == target.name]
    folded = target.name.encode().lower()
    similar = [value for name, value in pairs if name.encode().lower() == folded]
    return exact[-1] if exact else convert(target, similar[-1] if similar else None)


def _boolean(text, quoted):
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    _require(not quoted and re.fullmatch("-?[0-9]+", text))
    return int(text) != 0


def _time(kind, text):
    if kind == "date" and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        try:
            return date.fromisoformat(text)
        except ValueError as error:
            raise DirtyError from error
    if kind == "timestamp" and TIMESTAMP.fullmatch(text):
        _time("date", text[:10])
        return datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None)
    if re.search("[0-9]", text):
        raise UnmodelledError
    raise DirtyError


def _fraction(text):
    match = NUMBER.fullmatch(text)
    _require(match)
    if len(match[2] or "") > 5:
        raise UnmodelledError
    return Fraction(Decimal(text))


def _exact(target, text):
    scaled = _fraction(text) * 10**target.scale
    if target.kind == "decimal":
        half = Fraction(1 if scaled > 0 else -1, 2)
        scaled = Fraction(math.trunc(scaled + half))
    _require(scaled.denominator == 1 and scaled.numerator in target.bounds)
    whole = scaled.numerator
    return Decimal(f"{whole}e-{target.scale}") if target.kind == "decimal" else whole


def _real(kind, text):
    if re.fullmatch("nan|[+-]?inf(inity)?", text, re.IGNORECASE | re.ASCII):
        return float(text)
    exact, value = _fraction(text), float(text)
    _require(math.isfinite(value))
    if kind == "float" and value:
        step = Fraction(2) ** (max(math.frexp(value)[1], -125) - 24)
        rounded = round(exact / step) * step
        _require(abs(rounded) < 2**128)
        value = float(rounded)
    _require(value or not exact)
    return value


def comparable(value):
    """Tell -0.0 from 0.0, let NaN equal itself, and mind the order of a map's entries."""
    if isinstance(value, dict):
        return [(key, comparable(item)) for key, item in value.items()]
    if isinstance(value, list):
        return [comparable(item) for item in value]
    return value.hex() if isinstance(value, float) else value
