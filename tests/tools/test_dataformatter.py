import contextlib
import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.errors import PlatformError
from runtime.tools.builtin.data import formats, tables

ORDER = '{"id": 12345678901234567890123, "items": [{"name": "Thé", "price": 1.10}, {"name": "Pot"}], "a.b": null}'
ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
RECORDS = '[{"name":"Tea, green","price":"1,50"},{"name":"007","price":""}]'
TITLED = "Line 3 is the header. The lines above it were left out.\n" + RECORDS


def call(operation, data, **more):
    return {"operation": operation, "data": data, **more}


ANSWERS = [
    (call("format_json", '{"a":[1.10,1e400],"é":{}}'), '{\n  "a": [\n    1.10,\n    1e400\n  ],\n  "é": {}\n}'),
    (call("minify_json", '```json\n{ "a b" : [ 1 , 2 ] }\n```'), '{"a b":[1,2]}'),
    (call("extract_json", ORDER, path="id"), "12345678901234567890123"),
    (call("extract_json", ORDER, path="$.items[0].price"), "1.10"),
    (call("extract_json", ORDER, path="items.1"), '{"name":"Pot"}'),
    (call("extract_json", ORDER, path="items[*].name"), '["Thé","Pot"]'),
    (call("extract_json", ORDER, path='["a.b"]'), "null"),
    (call("json_to_xml", '{"tea": {"@id": 1, "hot": true}}'), '<tea id="1">\n  <hot>true</hot>\n</tea>'),
    (
        call("json_to_xml", '{"1st name": "<b>", "n": 2}'),
        "<root>\n  <_1st_name>&lt;b&gt;</_1st_name>\n  <n>2</n>\n</root>",
    ),
    (call("json_to_xml", "[1, [2]]"), "<root>\n  <item>1</item>\n  <item>\n    <item>2</item>\n  </item>\n</root>"),
    (call("xml_to_json", '<a id="1"><b>x</b><b>é</b></a>'), '{"a":{"@id":"1","b":["x","é"]}}'),
    (call("validate_xml", '\n<?xml version="1.0" encoding="UTF-16"?><a/>'), "The XML is well-formed. Its root is <a>."),
    (call("csv_to_json", 'name,price\n"Tea, green","1,50"\n007'), RECORDS),
    (call("csv_to_json", "\ufeffname;price;\r\nTea, green;1,50;\r\n;;\r\n007;;\r\n"), RECORDS),
    (call("csv_to_json", "name\tprice\rTea, green\t1,50\r007\t"), RECORDS),
    (call("csv_to_json", "sep=:\nname:price\nTea, green:1,50\n007:"), RECORDS),
    (call("csv_to_json", "Prices\n\nname;price\nTea, green;1,50\n007;"), TITLED),
    (call("csv_to_json", ',a,a\n1,"x\ny",3'), '[{"column_1":"1","a":"x\\ny","a_2":"3"}]'),
    (call("csv_to_json", "a,b;c\n1,2;3", delimiter=";"), '[{"a,b":"1,2","c":"3"}]'),
    (call("csv_to_json", "name\nTea\nPot"), '[{"name":"Tea"},{"name":"Pot"}]'),
]
REFUSALS = [
    (call("format_json", '{\n"a": 1,}'), "line 2"),
    (call("minify_json", "[NaN]"), "not valid"),
    (call("format_json", " "), "empty"),
    (call("format_json", "[" * 60 + "]" * 60), "nested too deeply"),
    (call("format_json", "[" * 20_000 + "]" * 20_000), "nested too deeply"),
    (call("extract_json", ORDER, path="item"), "The keys there: id, items, a.b"),
    (call("extract_json", ORDER, path="items[2]"), "list of 2"),
    (call("json_to_xml", '{"a": "\\u0001"}'), "XML cannot"),
    (call("validate_xml", "<a><b></a>"), "mismatched tag: line 1"),
    (call("xml_to_json", f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><a>&e9;</a>'), "declares entities"),
    (call("xml_to_json", "<a>" * 5000 + "</a>" * 5000), "nested too deeply"),
    (call("csv_to_json", "a,b;c\n1,2;3"), "Set `delimiter`"),
    (call("csv_to_json", "a,b\n1,2\n3,4,5\n6,7"), "Line 3 has 3 values"),
    (call("csv_to_json", "a,b\n1,2,3"), "Line 2 has 3 values"),
    (call("csv_to_json", 'a,b\n"1,2\n3,4'), "never closed"),
]


def test_each_operation_gets_its_answer(tools):
    tools.check_answers("dataformatter", ANSWERS)


def test_a_refusal_names_its_cause(tools):
    tools.check_refusals("dataformatter", REFUSALS)


def test_a_long_result_is_read_in_parts_that_add_up(tools):
    numbers = list(range(2000))
    first, rest = tools.all("dataformatter", [call("format_json", str(numbers), offset=at) for at in (0, 10_000)])
    first, _, note = first.rpartition("\n")
    assert "offset=10000" in note
    assert json.loads(first + rest) == numbers


CELLS = st.text('ab1 ,;"\né').map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1), st.sampled_from(tables.DELIMITERS))
def test_a_table_that_was_written_is_read_back(rows, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows([("x", "y", "z"), *rows])
    assert tables.read(file.getvalue(), "") == ([dict(zip("xyz", row, strict=True)) for row in rows], "")


PIECES = [*'{}[]:,;"<>/&\n1 ', '"a"', '"@b"', '"#text"', "<a>", "</a>", "null", "1e9999999999999999999", '"\\ud800"']


@given(
    st.sampled_from(sorted({each["operation"] for each, _ in ANSWERS})), st.lists(st.sampled_from(PIECES)), st.text()
)
def test_any_text_gets_an_answer_or_a_refusal(operation, pieces, path):
    with contextlib.suppress(PlatformError):
        assert formats.run(operation, "".join(pieces), path, "", 0)


@pytest.mark.parametrize("inner", ["", "1"])
@pytest.mark.parametrize(
    ("operation", "start", "end"),
    [("minify_json", "[", "]"), ("xml_to_json", "<a>", "</a>"), ("xml_to_json", '<a b="c">', "</a>")],
)
def test_data_may_be_fifty_levels_deep(operation, start, end, inner):
    assert json.loads(formats.run(operation, start * 50 + inner + end * 50, "", "", 0))
    with pytest.raises(PlatformError, match="the limit is 50 levels"):
        formats.run(operation, start * 51 + inner + end * 51, "", "", 0)
