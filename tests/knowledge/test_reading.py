import io
import zipfile
from pathlib import Path

import docx
import openpyxl
import pytest
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.table import Table

from builder import limits
from runtime.knowledge.models import Piece
from tests.knowledge import samples
from tests.tools.test_pdfreader import written

PRICES = "Artikel;Größe;Preis\r\nMüsli;groß;4,50 €\r\nKäse;klein;2,00 €\r\n"
AS_TABLE = "| Artikel | Größe | Preis |\n| Müsli | groß | 4,50 € |\n| Käse | klein | 2,00 € |"


def text_of(shelf, name, content):
    document = shelf.upload(name, content)
    assert document.status == "ready", document.error
    return "".join(each.text[each.repeated :] for each in document.passages).strip()


def test_word_tables_are_read_in_order_and_a_merged_cell_in_each_of_its_rows(shelf):
    assert text_of(shelf, "Shipping.DOCX", samples.word()).split("\n") == [
        "# Shipping", "", "Parcels leave on Monday", "", "Rates by zone", "| Europe | Letter | 4 € |",
        "| Europe | Crate | 90 € |", "", "Ask for order_id [7] * 2 <today>.",
    ]  # fmt: skip


def test_slides_give_their_tables_groups_and_notes(shelf):
    text = text_of(shelf, "plan.pptx", samples.slides())
    assert all(part in text for part in ("Roadmap", "| Q3 | Open Lisbon |", "Grouped remark", "Mention the budget."))


def test_sheets_read_as_they_are_shown_and_each_passage_has_the_header(shelf):
    text = text_of(shelf, "prices.xlsx", samples.workbook([f"Part {number}", number] for number in range(150)))
    assert "Price list\n| Item | Discount | Until |\n| Lamp | 15% | 2031-03-05 |" in text
    assert "## Staff\n\n| Zoë | 12 |" in text
    assert shelf.contents("Part 99")[0].startswith("| Item | Discount | Until |\n| Part ")


def test_a_sheet_with_a_wide_title_merged_cells_and_a_hidden_row(shelf):
    sheet = (book := openpyxl.Workbook()).active
    for row in [["Staff", None, "As of May"], ["Region", "City", "Phone"], ["North", "Oslo", 1], [None, "Bergen", 2]]:
        sheet.append(row)
    for number in range(100):
        sheet.append(["South", f"Town {number}", number])
    sheet.merge_cells("A3:A4")
    sheet.row_dimensions[5].hidden = True
    book.save(file := io.BytesIO())
    assert "| North | Bergen | 2 |\n| South | Town 1 |" in text_of(shelf, "staff.xlsx", file.getvalue())
    assert "| Region | City | Phone |" in shelf.contents("Town 99")[0]
    assert "Hidden rows" in shelf.base.documents.get().note


@pytest.mark.parametrize("view", ["filter", "table", "group"])
def test_rows_that_a_view_hides_are_read(shelf, view):
    sheet = (book := openpyxl.Workbook()).active
    for row in [["Item", "Price"], ["Lamp", 10], ["Desk", 25]]:
        sheet.append(row)
    sheet.row_dimensions.group(2, hidden=True, outline_level=int(view == "group"))
    chosen = AutoFilter("A1:B3")
    chosen.add_filter_column(0, ["Desk"])
    if view == "filter":
        sheet.auto_filter = chosen
    elif view == "table":
        sheet.add_table(Table(displayName="Prices", ref="A1:B3", autoFilter=chosen))
    assert text_of(shelf, "prices.xlsx", samples.saved(book)) == "| Item | Price |\n| Lamp | 10 |\n| Desk | 25 |"
    assert shelf.base.documents.get().note == ""


@pytest.mark.parametrize("name", ["prices.xls", "prices.ods"])
def test_other_workbooks_give_filtered_rows_and_keep_back_what_is_hidden_by_hand(shelf, name):
    content = samples.open_workbook() if name.endswith("ods") else Path(__file__).with_name(name).read_bytes()
    rows = [line.replace("|", " ").split() for line in text_of(shelf, name, content).split("\n") if "#" not in line]
    assert list(filter(None, rows)) == [["Item", "Price"], ["Lamp", "10"], ["Desk", "25"]]
    assert "Hidden rows" in shelf.base.documents.get().note


def test_page_headers_and_footers_are_read_once_and_page_numbers_not(shelf):
    section = (document := docx.Document()).sections[0]
    document.add_paragraph("Parcels leave on Monday.")
    section.header.paragraphs[0].text = section.first_page_header.paragraphs[0].text = "Valid from\t1 May"
    section.footer.paragraphs[0].text = "Page 1 of 2"
    section.footer.add_paragraph("Hotline 555-0100")
    lines = text_of(shelf, "terms.docx", samples.saved(document)).split("\n\n")
    assert lines == ["Valid from 1 May", "Hotline 555-0100", "Parcels leave on Monday."]


@pytest.mark.parametrize("turn", [b"", b"0 1 -1 0 200 0 cm "])
def test_a_pdf_table_keeps_its_empty_cells_also_on_the_next_page(shelf, turn):
    first = [(10, 180, "Prices, with the tax in each of them"), (10, 160, "Item"), (80, 160, "Mon"), (140, 160, "Sun")]
    first += [(10, 150, "Big"), (10, 143, "lamp"), (125, 147, "30"), (10, 130, "Desk"), (65, 130, "25")]
    second = [(10, 180, "Sofa"), (125, 180, "99"), (10, 170, "Ask for more, at any time of the day.")]
    pages = (turn + b"".join(written(text, x, y, size=6) for x, y, text in page) for page in (first, second))
    assert text_of(shelf, "prices.pdf", samples.pdf_of(*pages)).split("\n") == [
        "Prices, with the tax in each of them", "| Item | Mon | Sun |", "| Big lamp |  | 30 |", "| Desk | 25 |  |",
        "| Sofa |  | 99 |", "Ask for more, at any time of the day.",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<table><tr><td rowspan=2>EU<td>Fast<tr><td>Slow<tr><td>US<td>Air", "| EU | Fast\n| EU | Slow\n| US | Air"),
        ("<table><tr><td>A<td colspan=2 rowspan=2>Free<tr><td>B", "| A | Free | Free\n| B | Free | Free"),
        ("<table><tr><th colspan=2>Rates<tr><td>A<td>1", "| Rates\n| A | 1"),
        ("10<sup>3</sup> m for <del>20</del> 15", "10^3 m for ~~20~~ 15"),
        ("<h3>On Sunday?</h3><div hidden>Never.</div>", "### On Sunday?\nNever."),
    ],
)
def test_html_keeps_the_facts_that_only_its_look_shows(shelf, page, text):
    assert text_of(shelf, "faq.html", page.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_csv_reads_the_same_however_it_was_saved(shelf, encoding):
    assert text_of(shelf, "prices.csv", PRICES.encode(encoding)) == AS_TABLE
    assert text_of(shelf, "excel.csv", f"sep=;\r\n{PRICES};;\r\n".encode(encoding)) == AS_TABLE


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Доставка занимает три дня.", "cp1251"),
        ("配送には三日かかります。", "shift_jis"),
        ("送货需要三天时间。", "gbk"),
    ],
)
def test_an_old_encoding_is_read_and_named(shelf, text, encoding):
    assert text_of(shelf, "old.txt", text.encode(encoding)) == text
    assert "If letters look wrong, save it as UTF-8" in shelf.base.documents.get().note


def test_html_loses_its_furniture_and_keeps_its_tables(shelf):
    page = "<meta charset=latin-1><nav>Menu</nav><script>x()</script><h1>Café</h1><table><tr><td>Tea<td>3</table>"
    assert text_of(shelf, "menu.html", page.encode("latin-1")) == "# Café\n| Tea | 3"


def test_other_office_formats_are_known_by_their_content(shelf):
    with zipfile.ZipFile(odt := io.BytesIO(), "w") as archive:
        names = " ".join(
            f'xmlns:{each[0]}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in ("office", "text")
        )
        body = "<o:body><o:text><t:p>Café</t:p></o:text></o:body>"
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.text")
        archive.writestr("content.xml", f"<o:document-content {names}>{body}</o:document-content>")
        page = "<o:master-page><o:header><t:p>From <t:span>May</t:span></t:p></o:header></o:master-page>"
        archive.writestr("styles.xml", f"<o:document-styles {names}>{page}</o:document-styles>")
    assert text_of(shelf, "menu.odt", odt.getvalue()) == "From May\n\nCafé"
    assert text_of(shelf, "menu.doc", rb"{\rtf1\ansi Caf\'e9\par}") == "Café"
    assert text_of(shelf, "menu.xls", "<table><tr><td>Café<td>3</table>".encode()) == "| Café | 3"


def test_a_pdf_names_its_pages_without_text(shelf):
    content = samples.pdf("First page.", "", *(f"Page {number}." for number in range(3, 103)), password="")
    text = text_of(shelf, "misnamed.txt", content)
    assert text.startswith("First page.\n\nPage 3.") and text.endswith("Page 102.")
    assert shelf.base.documents.get().note == "These pages have no text, and may be scanned: 2."


def test_a_file_that_yields_no_text_fails_with_the_reason_and_the_others_go_on(shelf):
    causes = {
        "scan.pdf": (samples.pdf(""), "needs OCR"),
        "locked.pdf": (samples.pdf("Secret", password="x"), "needs a password"),
        "cut.pdf": (samples.pdf("Text")[:200], "damaged"),
        "cut.docx": (samples.word()[:3000], "damaged"),
        "empty.docx": (b"", "no text"),
        "blank.md": (b" \r\n\t", "no text"),
        "app.html": (b"<div id=root></div><script>start()</script>", "JavaScript"),
        "photo.png": (b"\x89PNG\r\n\x1a\n", "type of file cannot be read"),
        "program.txt": (bytes(range(256)) * 4, "not text"),
        "mixed.txt": ("Größe und Maße für Bücher\n".encode() * 20 + "Café\n".encode("cp1252"), "encodings"),
    }
    for name, (content, cause) in causes.items():
        assert cause in (document := shelf.upload(name, content)).error, name
        assert document.status == "failed"
    assert text_of(shelf, "good.md", b"Fine.") == "Fine."
    assert not Piece.objects.exists()


def test_a_file_that_unpacks_past_the_limit_is_refused(shelf):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "x")
        archive.filelist[0].file_size = limits.UNPACKED_BYTES + 1
    assert shelf.upload("large.docx", file.getvalue()).error == "Unpacked, it is larger than the limit of 500 MB."


def test_a_bar_in_a_cell_makes_no_further_column(shelf):
    assert text_of(shelf, "sizes.csv", b"Size,Price\nS|M,4\nL,5\n").split("\n")[1] == r"| S\|M | 4 |"
