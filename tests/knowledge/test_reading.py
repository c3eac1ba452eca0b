import io
import zipfile

import openpyxl
import pytest

from builder import limits
from runtime.knowledge.models import Piece
from tests.knowledge import samples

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


def test_a_sheet_with_a_wide_title_merged_cells_and_a_filter(shelf):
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
    assert "filtered rows" in shelf.base.documents.get().note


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
    assert text_of(shelf, "menu.odt", odt.getvalue()) == "Café"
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
