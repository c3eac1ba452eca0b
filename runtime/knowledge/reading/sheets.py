"""What of a workbook is read. Rows that a filter or a folded group hides are data like the rest, and are read.
What somebody hid by hand, such as a column of costs, is not meant for readers."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import chain
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

XLSX_FILTER = re.compile(rb"<(\w+:)?filterColumn ")
XLSX_ROW = re.compile(rb'<(?:\w+:)?row [^<>]*hidden="(?:1|true)"[^<>]*>')
XLSX_HIDDEN = re.compile(rb'<(\w+:)?((row|col) [^<>]*hidden="(1|true)"|sheet [^<>]*state="(hidden|veryHidden)")')
# The records AUTOFILTERINFO, ROW up to its flags, and those of a hidden column or sheet, as [MS-XLS] gives them.
XLS_FILTER = re.compile(rb"\x9d\x00\x02\x00.\x00", re.DOTALL)
XLS_ROW = re.compile(rb"(\x08\x02\x10\x00.{3}\x00.[\x00\x01]..\x00\x00..)(.)", re.DOTALL)
XLS_OTHERS = re.compile(
    rb"\x7d\x00\x0c\x00.\x00.[\x00\x01].{4}([\x00-\x0f])|\x85\x00.\x00.{4}[\x01\x02]\x00", re.DOTALL
)
XLS_HIDDEN, XLS_LEVEL = 0x20, 0x07
ODS_HIDDEN = re.compile(rb':visibility="collapse"|table:display="false"')
TABLE, STYLE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "style"))


def for_reading(data: bytes) -> tuple[bytes, bool]:
    """The file to convert, and whether something hidden is left out of it. Other files come back as they are."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return xls(data) if "Workbook".encode("utf-16-le") in data else (data, False)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        is_ods = "mimetype" in archive.namelist() and b"spreadsheet" in archive.read("mimetype")
        changed, has_hidden = ods(archive) if is_ods else xlsx(archive)
        if not changed:
            return data, has_hidden
        with zipfile.ZipFile(copy := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
            for name in archive.namelist():
                target.writestr(name, changed.get(name) or archive.read(name))
    return copy.getvalue(), has_hidden


def xlsx(archive: zipfile.ZipFile) -> tuple[dict[str, bytes], bool]:
    changed, has_hidden = {}, False
    for name in (name for name in archive.namelist() if name.startswith("xl/work") and name.endswith(".xml")):
        sheet = archive.read(name)
        is_filtered = any(map(XLSX_FILTER.search, chain([sheet], xlsx_tables(archive, name))))
        if (shown := xlsx_rows_shown(sheet, is_filtered)) != sheet:
            changed[name] = shown
        has_hidden = has_hidden or bool(XLSX_HIDDEN.search(shown))
    return changed, has_hidden


def xlsx_tables(archive: zipfile.ZipFile, sheet: str) -> Iterator[bytes]:
    """A range that is formatted as a table keeps its filter in a part of its own."""
    if (links := f"{sheet.replace('sheets/', 'sheets/_rels/')}.rels") in archive.namelist():
        yield from (
            archive.read(f"xl/{part.decode()}") for part in re.findall(rb"tables/\w+\.xml", archive.read(links))
        )


def xlsx_rows_shown(sheet: bytes, is_filtered: bool) -> bytes:
    def shown(row: re.Match[bytes]) -> bytes:
        is_folded = re.search(rb'outlineLevel="[1-7]', row[0])
        return re.sub(rb'hidden="\w+"', b"", row[0]) if is_filtered or is_folded else row[0]

    return XLSX_ROW.sub(shown, sheet)


def xls(data: bytes) -> tuple[bytes, bool]:
    is_filtered = XLS_FILTER.search(data)

    def shown(row: re.Match[bytes]) -> bytes:
        return row[1] + bytes([row[2][0] & ~XLS_HIDDEN]) if is_filtered or row[2][0] & XLS_LEVEL else row[0]

    data = XLS_ROW.sub(shown, data)
    has_hidden_row = any(flags[0] & XLS_HIDDEN for _, flags in XLS_ROW.findall(data))
    return data, has_hidden_row or any(not flags or flags[0] & 1 for flags in XLS_OTHERS.findall(data))


def ods(archive: zipfile.ZipFile) -> tuple[dict[str, bytes], bool]:
    """Of this format the converter reads everything, so what is hidden is emptied first."""
    if not ODS_HIDDEN.search(content := archive.read("content.xml")):
        return {}, False
    root = ElementTree.fromstring(content)
    styles = {each.get(f"{STYLE}name") for each in root.iterfind(f".//*[@{TABLE}display='false']/..")} - {None}
    hidden: list[Element] = []
    for table in root.iter(f"{TABLE}table"):
        hidden += [table] if table.get(f"{TABLE}style-name") in styles else hidden_in(table)
    for each in hidden:
        each[:], each.attrib = [], {key: value for key, value in each.attrib.items() if "}number-" in key}
    return {"content.xml": ElementTree.tostring(root, "utf-8")}, bool(hidden)


def hidden_in(table: Element) -> Iterator[Element]:
    """Its hidden rows, and the cells that lie wholly in hidden columns."""
    columns = {at for each, span in spans(table.iter(f"{TABLE}table-column")) if is_collapsed(each) for at in span}
    folded = set(table.iterfind(f".//{TABLE}table-row-group/{TABLE}table-row"))
    for row in table.iter(f"{TABLE}table-row"):
        if is_collapsed(row) and row not in folded:
            yield row
        elif columns:
            yield from (cell for cell, span in spans(iter(row)) if columns.issuperset(span))


def is_collapsed(element: Element) -> bool:
    return element.get(f"{TABLE}visibility") == "collapse"


def spans(elements: Iterator[Element]) -> Iterator[tuple[Element, range]]:
    end = 0
    for each in elements:
        yield each, range(end, end := end + int(each.get(f"{TABLE}number-columns-repeated", 1)))
