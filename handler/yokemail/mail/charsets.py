"""Bytes to text, under the charset labels that mail clients really use."""

import codecs
import email.header
import re
from email.errors import HeaderParseError

_WORD = r"=\?[^?\s]+\?[bq]\?[^?]*\?="
_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD})*", re.IGNORECASE)
# Where a browser's reading of a label is wrong for mail. Clients call UTF-8 "us-ascii".
_IN_MAIL = {"us-ascii": "utf-8", "utf-7": "utf-7", "unicode-1-1-utf-7": "utf-7"}
_IN_MAIL |= {"iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz"}


def decode(data: bytes, label: str | None) -> str:
    import webencodings

    label = (label or "").lower().partition("*")[0]  # RFC 2231 puts a language after the star
    if label in _IN_MAIL:
        encoding = webencodings.Encoding(label, codecs.lookup(_IN_MAIL[label]))
    else:
        encoding = webencodings.lookup(label) or webencodings.UTF8
    return well_formed(webencodings.decode(data, encoding, errors="replace")[0])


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
