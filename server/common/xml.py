"""Writes XML in which any text stays text."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from server.common.printable import printable_lines

_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def node(tag: str, /, *content: Element | str | None, **attributes: object) -> Element:
    """`content` is its text or its children."""
    element = Element(tag, {name: legal(str(value)) for name, value in attributes.items()})
    for each in content:
        if isinstance(each, str):
            element.text = legal(each)
        elif each is not None:
            element.append(each)
    return element


def document(root: Element) -> bytes:
    content: bytes = ElementTree.tostring(root, encoding="UTF-8", xml_declaration=True)
    return content


def legal(text: str) -> str:
    return _NOT_IN_XML.sub(" ", printable_lines(text))
