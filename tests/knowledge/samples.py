"""Files of each type, written by the libraries that people's programs use."""

import io
import zipfile
from datetime import date

import docx
import openpyxl
import pptx
from pptx.util import Inches

from tests.tools.test_pdfreader import pdf as pdf_of
from tests.tools.test_pdfreader import written

ODF_NAMES = ("office", "text", "table", "style")


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def pdf(*pages, password=None):
    return pdf_of(*(written(text) if text else b"" for text in pages), password=password)


def word():
    document = docx.Document()
    document.add_heading("Shipping", 1)
    document.add_paragraph("Parcels leave on ").add_run("Monday").bold = True
    table = document.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(0, 2)).text = "Rates by zone"
    table.cell(1, 0).merge(table.cell(2, 0)).text = "Europe"
    for row, (kind, price) in enumerate([("Letter", "4 €"), ("Crate", "90 €")], 1):
        table.cell(row, 1).text, table.cell(row, 2).text = kind, price
    document.add_paragraph("Ask for order_id [7] * 2 <today>.")
    return saved(document)


def slides():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Roadmap"
    table = slide.shapes.add_table(2, 2, 0, Inches(2), Inches(4), Inches(1)).table
    for place, text in enumerate(["Quarter", "Goal", "Q3", "Open Lisbon"]):
        table.cell(*divmod(place, 2)).text = text
    slide.shapes.add_group_shape().shapes.add_textbox(0, Inches(4), Inches(2), Inches(1)).text = "Grouped remark"
    slide.notes_slide.notes_text_frame.text = "Mention the budget."
    return saved(deck)


def workbook(rows=()):
    book = openpyxl.Workbook()
    book.active.title = "Prices"
    for row in [["Price list"], [], ["Item", "Discount", "Until"], ["Lamp", 0.15, date(2031, 3, 5)], *rows]:
        book.active.append(row)
    book.active["B4"].number_format = "0%"
    book.create_sheet("Staff").append(["Zoë", 12])
    return saved(book)


def open_workbook():
    """As prices.xls: the lamp is filtered out, and the costs and the sheet of salaries are hidden. So is a row here."""

    def row(visibility, *cells):
        texts = "".join(f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>" for cell in cells)
        return f'<table:table-row table:visibility="{visibility}">{texts}</table:table-row>'

    names = (f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in ODF_NAMES)
    content = f"""<office:document-content {" ".join(names)}><office:automatic-styles>
        <style:style style:name="off"><style:table-properties table:display="false"/></style:style>
        </office:automatic-styles><office:body><office:spreadsheet><table:table table:name="Prices">
        <table:table-column/><table:table-column table:visibility="collapse"/><table:table-column/>
        {row("visible", "Item", "Cost", "Price")}{row("filter", "Lamp", 3, 10)}{row("collapse", "Stool", 1, 2)}
        {row("visible", "Desk", 4, 25)}</table:table>
        <table:table table:name="Pay" table:style-name="off">{row("visible", "Salary")}</table:table>
        </office:spreadsheet></office:body></office:document-content>"""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", content)
    return file.getvalue()
