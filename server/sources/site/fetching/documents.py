"""The title and text of PDF, DOCX, ODT, XLSX and PPTX files, each told by its content."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import chain
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from server.common.errors import Refusal
from server.sources.feeds.items import Item
from server.sources.markup import one_line, tidied
from server.sources.site.messages import LONGEST_TEXT

MOST_UNPACKED_BYTES = 200_000_000
MOST_PDF_PAGES = 1_000
LONGEST_HEADING = 80
# What programs fill in when the author has not.
_NO_TITLE = re.compile(r"microsoft \w+ - .*|.*\.\w{3,4}|untitled.*|(word )?document\d*|.*(presentation|slide 1)", re.I)

Reading = tuple[str, Iterable[str]]  # its stated title, and its paragraphs


def is_a_document(body: bytes) -> bool:
    return body.startswith(b"PK\x03\x04") or b"%PDF-" in body[:1_024]


def read(body: bytes, url: str, file_name: str = "") -> tuple[Item, bool]:
    """Also says whether its title is only a guess."""
    try:
        format, reader = _reader_of(body)
        stated, paragraphs = reader(BytesIO(body))
        text = tidied("\n".join(_first(paragraphs)), LONGEST_TEXT)
    except Refusal:
        raise
    except Exception as error:  # each library has errors of its own, and raises others too
        raise Refusal("It is damaged, or needs a password.") from error
    stated = "" if _NO_TITLE.fullmatch(stated := one_line(stated or "")) else stated
    heading = next((line for line in text.split("\n", 5)[:5] if re.search(r"[^\W\d]{3}", line)), "")
    name = re.sub(r"[_-]+", " ", PurePosixPath(file_name or unquote(urlsplit(url).path)).stem)
    title = stated or (heading if len(heading) <= LONGEST_HEADING else "") or one_line(name)
    return Item(id=url, title=title, text=text, url=url, tags={"format": format}), not stated


def _first(paragraphs: Iterable[str]) -> Iterator[str]:
    length = 0
    for paragraph in paragraphs:
        yield paragraph
        if (length := length + len(paragraph)) > LONGEST_TEXT:
            return


def _reader_of(body: bytes) -> tuple[str, Callable[[BytesIO], Reading]]:
    if not body.startswith(b"PK"):
        return "pdf", _pdf
    with zipfile.ZipFile(BytesIO(body)) as archive:
        if sum(each.file_size for each in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise Refusal(f"It unpacks to more than the limit of {MOST_UNPACKED_BYTES // 1_000_000} MB.")
        folders = {name.partition("/")[0] for name in archive.namelist()}
        if "mimetype" in folders and archive.read("mimetype").startswith(b"application/vnd.oasis.opendocument.text"):
            return "odt", _odt
    for folder, format, reader in (("word", "docx", _docx), ("xl", "xlsx", _xlsx), ("ppt", "pptx", _pptx)):
        if folder in folders and "[Content_Types].xml" in folders:
            return format, reader
    raise Refusal("It is neither a page nor a document.")


def _pdf(file: BytesIO) -> Reading:
    import pypdfium2

    document = pypdfium2.PdfDocument(file)
    texts = (document[number].get_textpage().get_text_range() for number in range(min(len(document), MOST_PDF_PAGES)))
    return document.get_metadata_value("Title"), texts


def _docx(file: BytesIO) -> Reading:
    import docx

    document = docx.Document(file)
    # Every paragraph, also those in tables, text boxes, content controls and tracked insertions.
    paragraphs = document.element.body.xpath(".//w:p[not(ancestor::*[local-name()='Fallback'])]")
    runs = (paragraph.xpath("./w:r | ./*/w:r | ./w:sdt/*/w:r") for paragraph in paragraphs)
    return document.core_properties.title, ("".join(run.text for run in each) for each in runs)


def _odt(file: BytesIO) -> Reading:
    import odfdo

    document = odfdo.Document(file)
    shown = "(descendant::text:p | descendant::text:h)[not(ancestor::text:tracked-changes or ancestor::text:p)]"
    return document.meta.title or "", (each.inner_text for each in document.body.get_elements(shown))


def _xlsx(file: BytesIO) -> Reading:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(file)
    names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    rows = chain.from_iterable(book.get_sheet_by_name(name).to_python() for name in names)
    return "", (", ".join(_cell(value) for value in row if value != "") for row in rows)


def _cell(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _pptx(file: BytesIO) -> Reading:
    import pptx

    deck = pptx.Presentation(file)
    slides: list[Any] = [slide.element for slide in deck.slides if slide.element.get("show") != "0"]
    paragraphs = (paragraph.text for slide in slides for paragraph in slide.xpath(".//a:p"))
    return deck.core_properties.title, paragraphs
