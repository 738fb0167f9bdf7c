"""How users' text is spelled as a key and in XML. Apart from core/, since the web process has no pandas."""

import re
import unicodedata

WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,40})(?:[.,]0*)?")
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def spelled_key(text: str) -> str:
    text = (text if text.isascii() else unicodedata.normalize("NFKC", text)).strip()  # é is one letter or two
    number = WHOLE_NUMBER.fullmatch(text)
    return str(int(number[1])) if number else text


def xml_text(text: str) -> str:
    """XML has no way to write most control characters, not even escaped."""
    return NOT_IN_XML.sub("\ufffd", text)
