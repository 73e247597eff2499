"""Bytes to text, under the charset labels that mail clients really use."""

import email.header
import re
from email.errors import HeaderParseError

_WORD = r"=\?[^?\s]+\?[bq]\?[^?]*\?="
_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD})*", re.IGNORECASE)
# Labels that a browser reads otherwise than mail means them. Clients call anything "us-ascii".
_NOT_AS_ON_THE_WEB = ("us-ascii", "ascii", "iso-2022-kr", "hz-gb-2312", "gb2312", "gbk")
_CODEC = re.compile(r"(ibm|cp|utf|iso|hz|euc|mac)[\w-]*")  # and not, say, Python's "punycode"


def decode(data: bytes, label: str | None) -> str:
    import webencodings

    label = (label or "").lower().partition("*")[0]  # RFC 2231 puts a language after the star
    encoding = None if label in _NOT_AS_ON_THE_WEB else webencodings.lookup(label)
    if encoding or (data.isascii() and not _CODEC.fullmatch(label)):
        return well_formed(webencodings.decode(data, encoding or "utf-8", errors="replace")[0])
    from bs4.dammit import UnicodeDammit

    named = ["gb18030"] if label.startswith("gb") else [label] * bool(_CODEC.fullmatch(label))
    found = UnicodeDammit(data, user_encodings=[*named, "utf-8", "windows-1252"])
    return well_formed(found.unicode_markup or "")


def well_formed(text: str) -> str:
    """Without NUL and lone surrogates, which JSON allows and UTF-8 does not."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def header_text(value: str) -> str:
    """A header as its sender saw it, on one line."""

    def words(run: re.Match[str]) -> str:
        try:
            parts = email.header.decode_header(run[0])
        except (HeaderParseError, ValueError):
            return run[0]
        return "".join(p if isinstance(p, str) else decode(p, label) for p, label in parts)

    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", _WORDS.sub(words, value)).split())
