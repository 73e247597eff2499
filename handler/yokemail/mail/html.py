"""HTML as the text that its reader would see, with links and tables kept."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import PreformattedString
from markdownify import MarkdownConverter

PIECE = 1_500_000  # a parsed page takes many times its size, so a huge one goes in pieces
DEEPEST = 100
_UNSEEN = {"title", "script", "style", "template", "noscript", "svg", "xml"}
_HIDING = re.compile(
    r"(?:^|;)(?:display:none|visibility:(?:hidden|collapse)|mso-hide:all|color:transparent"
    r"|opacity:0*\.?0*|(?:text-indent|left|top):-\d{3,}[a-z]*)(?:!important)?(?:;|$)"
)
_FOLDED = re.compile(r"(?:^|;)(?:max-)?(?:height|width):0[a-z]*(?:!important)?(?:;|$)")
_FONT_SIZE = re.compile(r"(?:^|;)font-size:([\d.]*)([a-z%]*)")


def html_to_text(html: str) -> str:
    html = re.sub(r"""(?i)(?<=["'(])data:[^"')>]*""", "", html)
    hidden = _hidden_selectors(html)
    text = "\n".join(_convert(piece, hidden) for piece in _pieces(html))
    lines = (line.rstrip() for line in text.replace("\xa0", " ").split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _pieces(html: str) -> Iterator[str]:
    start = 0
    while start < len(html):
        end = html.find("<", start + PIECE)
        end = len(html) if end < 0 else end
        yield html[start:end]
        start = end


def _hides(style: str) -> bool:
    style = "".join(style.lower().split())
    return bool(_HIDING.search(style) or (_FOLDED.search(style) and "overflow:hidden" in style))


def _hidden_selectors(html: str) -> set[str]:
    """Plain .class and #id rules that hide. Those under @media hide only on some screens."""
    found = set()
    for sheet in re.findall(r"(?i)<style[^<>]*>(?:\s*<!--)?([^<]*)", html):
        depth, selectors = 0, ""
        for text, brace in re.findall(r"([^{}]*)([{}]|$)", sheet):
            if brace == "{" and not depth:
                selectors = text
            elif brace == "}" and depth == 1 and _hides(text):
                found |= {name.strip() for name in selectors.split(",")}
            depth = max(0, depth + (1 if brace == "{" else -1))
    return found


def _convert(html: str, hidden: set[str]) -> str:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        soup = BeautifulSoup(html, "html.parser")
    _tidy(soup, hidden)
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    return str(converter.convert_soup(soup))


def _tidy(soup: BeautifulSoup, hidden: set[str]) -> None:
    """Drop what is hidden, and flatten what is only layout."""
    stack: list[tuple[Tag, int, bool, bool]] = [(soup, 0, False, False)]
    while stack:
        tag, depth, tiny, layout = stack.pop()
        style = str(tag.get("style", ""))
        names = {f"#{tag.get('id')}", *(f".{name}" for name in tag.get_attribute_list("class"))}
        if tag.name in _UNSEEN or tag.has_attr("hidden") or _hides(style) or names & hidden:
            tag.clear()
            tag.name = "span"
            continue
        if depth > DEEPEST:  # the converter recurses
            tag.string = tag.get_text(" ")
            continue
        # A size is inherited, and layouts set it to 0 on a box and back on the text inside.
        if size := _FONT_SIZE.search("".join(style.lower().split())):
            tiny = bool(re.fullmatch(r"0*\.?0*|1", size[1]) and size[1]) and (
                size[1] != "1" or size[2] in ("px", "pt")
            )
        if tag.name == "table":
            layout = _is_layout(tag)
        if layout and tag.name in ("table", "thead", "tbody", "tfoot", "tr", "td", "th"):
            tag.name = "div"
        if tag.name == "img":
            tag.name, tag.string = "span", f"[image: {tag['alt']}]" if tag.get("alt") else ""
        for child in list(tag.children):
            if isinstance(child, Tag):
                stack.append((child, depth + 1, tiny, layout))
            elif tiny or isinstance(child, PreformattedString):  # comments and <?xml ...?>
                child.extract()


def _is_layout(table: Tag) -> bool:
    rows = (row for row in table.descendants if isinstance(row, Tag) and row.name == "tr")
    columns = any(len(row.find_all(("td", "th"), recursive=False)) > 1 for row in rows)
    return table.get("role") == "presentation" or not columns or table.find("table") is not None
