"""HBase's plugins as the pairs of name and keys that the `files` fixture runs."""

STRICT = {"errorLimit": {"record": 0}}
LENIENT = {"errorLimit": {"percentage": 1}}


def reader(config, table, *columns, **keys):
    """A column is an entry, or "name" or "name type"."""
    entries = [
        dict(zip(["name", "type"], each.split(), strict=False)) if isinstance(each, str) else each
        for each in columns
    ]
    return "hbase11xreader", {"hbaseConfig": config, "table": table, "column": entries} | keys


def table_reader(config, entries, *columns, **keys):
    parameter = reader(config, "", *columns, tableConfig=entries, **keys)[1]
    del parameter["table"]
    return "hbase11reader", parameter


def writer(config, table, *columns, **keys):
    """The record's first column is the key, and the others follow as "name" or "name type"."""
    entries = [
        {"index": index} | dict(zip(["name", "type"], each.split(), strict=False))
        for index, each in enumerate(columns, 1)
    ]
    key = [{"index": 0, "type": "string"}]
    usual = {"hbaseConfig": config, "table": table, "mode": "normal", "walFlag": True}
    return "hbase11xwriter", usual | {"rowkeyColumn": key, "column": entries} | keys


def read(files, source, **setting):
    files.run(source, **STRICT, **setting).ok()
    return files.rows()


def span(start, end, **keys):
    return {"startRowkey": start, "endRowkey": end} | keys


def numbered(count):
    """Rows of a key and a value, in the order of their keys."""
    return [[f"{number:06}", f"value {number}"] for number in range(count)]


def fill(hbase, table, rows):
    hbase.put(table, [(key, "d:v", value) for key, value in rows])


def stored(hbase, table):
    """Every version of every cell, as `numbered` has them."""
    return [[cell.row.decode(), cell.value.decode()] for cell in hbase.scan(table)]
