"""Reading XML as leniently as Maven does."""

import re
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, fromstring
from xml.parsers import expat

from covanalyze.base.errors import InputError
from covanalyze.languages.java.source.builds.common.decoding import build_text


def read_xml(path: Path) -> Element:
    """Namespaces are ignored, and so are HTML's entities, which old POMs have in people's names."""
    text = re.sub(r"\A\s*<\?xml[^>]*>", lambda it: "\n" * it[0].count("\n"), build_text(path))
    with suppress(ParseError):  # the strict parser is twice as quick, and nearly always enough
        root = fromstring(re.sub(r'\sxmlns="[^"]*"', "", text, count=1))
        if "{" not in root.tag:
            return root
    tree, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.UseForeignDTD(True)
    parser.StartElementHandler = tree.start
    parser.EndElementHandler = tree.end
    parser.CharacterDataHandler = tree.data
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(expat.ErrorString(error.code), str(path), error.lineno) from None
    return tree.close()


def text_at(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def texts_at(element: Element, path: str) -> list[str]:
    return [text for each in element.findall(path) if (text := (each.text or "").strip())]


def properties_of(element: Element) -> dict[str, str]:
    return {each.tag: (each.text or "").strip() for each in element.findall("properties/*")}
