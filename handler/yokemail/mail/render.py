"""The model's Markdown as HTML that runs nothing and loads nothing."""

import re
from collections.abc import Sequence
from html import escape
from html.parser import HTMLParser
from typing import Any

import bleach
from markdown_it import MarkdownIt
from markdown_it.token import Token

ACTIVE = {"script", "style", "iframe", "object", "embed", "form"}
_TAGS = re.findall(
    r"\w+",
    """a b blockquote br code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i li ol p pre s small span
    strong sub sup table tbody td tfoot th thead tr u ul""",
)
_ATTRIBUTES = {"a": ["href", "title"], "ol": ["start"], "td": ["align"], "th": ["align"]}
# Inline, as some clients drop style sheets. See-through greys suit light and dark alike.
_LINE = "1px solid rgba(128,128,128,.35)"
_MONO = "font-family:ui-monospace,Menlo,Consolas,monospace;font-size:13px"
_SHADE = "background:rgba(128,128,128,.13)"
_STYLES = {
    "table": "border-collapse:collapse;display:block;max-width:100%;overflow-x:auto;margin:1em 0",
    "th": f"border:{_LINE};padding:6px 10px;{_SHADE}",
    "td": f"border:{_LINE};padding:6px 10px",
    "pre": f"{_SHADE};padding:10px 12px;border-radius:6px;white-space:pre-wrap",
    "code": _MONO,
    "blockquote": f"margin:1em 0;padding-left:12px;border-left:{_LINE}",
    "h1": "font-size:1.3em",
    "h2": "font-size:1.15em",
    "h3": "font-size:1em",
}
_PAGE = """<!DOCTYPE html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"></head><body>
<div dir="auto" style="font:15px/1.5 -apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif;\
max-width:680px;overflow-wrap:break-word">
{}</div></body></html>
"""


class _Tags(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.active = False
        self.feed(html + ">")  # a tag left open still counts

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        handlers = any(name.startswith("on") and value for name, value in attrs)
        self.active |= tag in ACTIVE or handlers


def _parser(html_blocks: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"breaks": True, "html": html_blocks})
    parser.enable(["table", "strikethrough"]).disable("html_inline")  # a tag in prose is text
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule("html_block", _html_or_prose)
    return parser


def _html_or_prose(_: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    block = tokens[at].content
    return str(_parser(False).render(block)) if _is_prose(block, env["closed"]) else block


def _closed_tags(markdown: str) -> set[str]:
    return {"br", "hr", *re.findall(r"</(\w+)", markdown.lower())}


def _is_prose(block: str, closed: set[str]) -> bool:
    """A line that only starts with a tag, as in "<div> is a block", or "<your name here>"."""
    opening = re.match(r"\s*<(\w+)[^<>=]*>", block)
    return opening is not None and opening[1].lower() not in closed and "</" not in block


def _image_as_link(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    source = escape(str(tokens[at].attrs["src"]))
    return f'<a href="{source}">{escape(tokens[at].content) or source}</a>'


def _html_blocks(markdown: str) -> list[str]:
    if "<" not in markdown:
        return []
    closed, tokens = _closed_tags(markdown), _parser(True).parse(markdown)
    return [
        t.content for t in tokens if t.type == "html_block" and not _is_prose(t.content, closed)
    ]


def has_active_content(markdown: str) -> bool:
    return any(_Tags(block).active for block in _html_blocks(markdown))


def to_html(markdown: str) -> str:
    html = _parser(True).render(markdown, {"closed": _closed_tags(markdown)})
    html = re.sub(r'<(t[hd]) style="text-align:(\w+)">', r'<\1 align="\2">', html)
    # In a table cell, Markdown has no other way to break a line.
    html = re.sub(r"(?m)^<td.*", lambda cell: re.sub(r"&lt;br ?/?&gt;", "<br>", cell[0]), html)
    html = re.sub(r"""(?i)<img\b[^<>]*>""", "[image]", html)
    html = re.sub(r"(?i)<!doctype[^<>]*>|</?(?:html|head|body|meta)\b[^<>]*>", "", html)
    return str(bleach.clean(html, _TAGS, _ATTRIBUTES, ("http", "https", "mailto", "tel")))


def to_text(markdown: str) -> str:
    """Markdown reads well as it is. Only raw HTML needs turning back."""
    if not _html_blocks(markdown):
        return markdown.strip()
    from yokemail.mail.html import html_to_text

    return html_to_text(to_html(markdown))


def to_page(markdown: str, footer: Sequence[str]) -> str:
    html = to_html(markdown).replace("<th>", '<th align="left">')
    # bleach has escaped every "<" that does not open a tag, in attributes too.
    html = re.sub(
        rf"<({'|'.join(_STYLES)})(?=[ >])", lambda m: f'{m[0]} style="{_STYLES[m[1]]}"', html
    )
    if footer:
        style = f"margin-top:20px;padding-top:8px;border-top:{_LINE};font-size:13px;opacity:.75"
        html += f'<div style="{style}">{"<br>".join(map(escape, footer))}</div>\n'
    return _PAGE.format(html)
