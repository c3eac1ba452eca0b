import io
import re

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

PDF = "application/pdf"


def dictionary(**entries):
    return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})


def written(text, x=10, y=100, size=12):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n".encode()


def pdf(*contents, password=None):
    writer = PdfWriter()
    font = dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for content in contents:
        page, stream = writer.add_blank_page(200, 200), DecodedStreamObject()
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        stream.set_data(content)
        page.replace_contents(stream.flate_encode(1))
    writer.metadata = {"/Title": "Menu", "/CreationDate": "D:20240305140709Z"}
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def test_each_operation_reads_its_part_of_the_document(tools, site):
    url = site.page("/menu", pdf(written("Soup"), b"", written("Cake")), "application/octet-stream")
    pages = ["[Page 1 of 3]\nSoup", "[Page 2 of 3]\n(No text: blank, or a scanned image.)", "[Page 3 of 3]\nCake"]
    table = [
        ({"url": url}, "\n\n".join(pages)),
        ({"url": url, "first_page": 3, "last_page": 9}, pages[2]),
        ({"url": url, "last_page": 1}, pages[0]),
        ({"url": url, "extract": "info"}, "Pages: 3\nTitle: Menu\nCreationDate: 2024-03-05"),
        ({"url": site.page("/read-only", pdf(written("Soup"), password=""), PDF)}, "[Page 1 of 1]\nSoup"),
    ]
    tools.check_answers("pdfreader", table)


def test_a_long_document_is_read_in_parts_that_add_up(tools, site):
    pages = [" ".join(f"w{page}x{number}" for number in range(900)) for page in range(4)]
    url = site.page("/long", pdf(*map(written, pages)), PDF)
    parts = [tools.one("pdfreader", url=url)]
    while "[Cut" in parts[-1]:
        parts.append(tools.one("pdfreader", url=url, **dict(re.findall(r"(\w+)=(\d+)", parts[-1]))))
    assert len(parts) == 3
    assert re.sub(r"\[.*\]|\n", "", "".join(parts)) == "".join(pages)


def test_a_refusal_names_its_cause(tools, site):
    menu = pdf(written("Soup"))
    table = [
        ({"url": site.page("/menu", menu, PDF), "first_page": 2}, "has pages 1 to 1"),
        ({"url": site.page("/scan", pdf(b"0 0 200 200 re f"), PDF)}, "scanned"),
        ({"url": site.page("/locked", pdf(written("Soup"), password="open sesame"), PDF)}, "encrypted"),
        ({"url": site.page("/torn", menu[:200], PDF)}, "damaged"),
        ({"url": site.page("/page", "<p>Soup")}, "not a PDF"),
        ({"url": site.page("/huge", menu, PDF, Content_Length=str(10**9))}, "limit of 10 MB"),
        ({"url": site.page("/bomb", pdf(b" " * 80_000_000), PDF)}, "hold no text"),
    ]
    tools.check_refusals("pdfreader", table)
