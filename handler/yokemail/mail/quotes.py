"""Telling a sender's own words from what they quote or forward.

A quotation is dropped by what it says, never by how it looks: only text that the conversation
already holds goes, so an inline answer or a forward cannot be lost.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

_FORWARDED = (
    r"forwarded message|begin forwarded|weitergeleitete nachricht|anfang der weitergeleiteten"
    r"|message transféré|début du message réexpédié|mensaje reenviado|messaggio inoltrato"
    r"|doorgestuurd bericht|mensagem encaminhada|пересылаемое сообщение|转发|転送"
)
_FORWARD_LINE = re.compile(rf"(?im)^[-_> *]{{0,30}}(?:{_FORWARDED}).{{0,60}}$")
_FORWARD_SUBJECT = re.compile(r"(?i)\s*(?:fwd?|wg|tr|rv|enc|doorst|转发|転送)\s*[:：]")
_FROM = r"[> ]{0,20}\*{0,2}(?:from|von|de|van|da|från|fra|od|от|发件人|差出人) ?\*{0,2}[:：]"
_FIELD = re.compile(r"\*{0,2}\w[\w ()-]{0,18}\*{0,2}[:：]")
_RULER = re.compile(
    r"(?i)[-_*= ]*|-{3,9} ?"
    r"(?:original\w* |ursprüngliche |message d'|mensaje |messaggio )\w+ ?-{3,9}"
)
_HEADER_BLOCK = re.compile(rf"(?im)^{_FROM}.*\n\n?[> ]{{0,20}}{_FIELD.pattern}")
_ATTRIBUTION = re.compile(r"(?i)(?=.*(?:@|\d{4}|\d:\d\d)).*(?:[:：]|wrote ?-*)")
_WROTE = re.compile(
    r"(?i)wrote|writes|schrieb|écrit|escribió|scritto|schreef|skrev|escreveu|napisał|писал|пишет"
    r"|写道|@.*>"
)
_WRAPPED = re.compile(r"(?:On|Am|Le|El|Il|Op|Em|Den) .*20\d\d.*\d:\d\d|.*\d:\d\d.*<$")
_HEADER = re.compile(
    r"(?i)\*{0,2}(?:from|sent|date|to|cc|subject|reply-to|von|gesendet|datum|an|betreff|de|envoyé|à"
    r"|objet|enviado(?: el)?|para|asunto|van|verzonden|aan|onderwerp|da|inviato|oggetto"
    r"|от|отправлено|кому|тема) ?\*{0,2}:"
)
LONGEST_QUOTE = 300_000


def split_forward(text: str, subject: str) -> tuple[str, str]:
    """The sender's own words, and what they forward below them."""
    starts = [_FORWARD_LINE.search(text)]
    if _FORWARD_SUBJECT.match(subject):
        starts.append(_HEADER_BLOCK.search(text))
    start = min((found.start() for found in starts if found), default=len(text))
    return text[:start], text[start:]


def above_quotes(text: str) -> str:
    """What is certainly not a quotation."""
    block = _HEADER_BLOCK.search(text)
    return re.sub(r"(?m)^ *>.*", "", text[: block.start()] if block else text)


def without_known_quote(text: str, known: Sequence[str]) -> str:
    if not known or len(text) > LONGEST_QUOTE:
        return text
    lines = text.split("\n")
    held = sorted(filter(None, (_gist(one.split("\n")) for one in known)), key=len, reverse=True)
    for start in _quote_starts(lines):
        quoted = [re.sub(r"^[> ]+", "", line).strip() for line in lines[start:]]
        own = "\n".join(lines[:start]).rstrip()
        if own and _is_held(_gist(_without_headers(quoted)), held):
            return own
    return text


def _quote_starts(lines: list[str]) -> list[int]:
    """Lines where a trailing quotation might begin, the earliest first."""
    starts = set()
    for at, line in enumerate(lines):
        opens_block = line.startswith(">") and not (at and lines[at - 1].startswith(">"))
        if opens_block or _header_length(lines, at) or _attribution_length(lines, at):
            while at and _RULER.fullmatch(lines[at - 1].strip()):
                at -= 1
            starts.add(at)
        if len(starts) == 8:
            break
    return sorted(starts)


def _attribution_length(lines: list[str], at: int) -> int:
    """How many lines from here say "On that day, someone wrote:". Clients wrap it."""
    for count in (1, 2, 3) if _WRAPPED.match(lines[at][:200]) else (1,):
        text = " ".join(line.strip() for line in lines[at : at + count])
        if len(text) < 250 and _ATTRIBUTION.fullmatch(text) and _WROTE.search(text):
            return count
    return 0


def _header_length(lines: list[str], at: int) -> int:
    """How many lines from here are From, Sent, To and Subject, as Outlook quotes them."""
    if not _HEADER.match(lines[at]):
        return 0
    block = list(takewhile(str.strip, lines[at : at + 10]))
    fields = [count for count, line in enumerate(block, 1) if _HEADER.match(line)]
    has_sender = any(re.match(_FROM, line, re.IGNORECASE) for line in block)
    return fields[-1] if has_sender and len(fields) > 2 else 0


def _without_headers(lines: list[str]) -> list[str]:
    kept, at = [], 0
    while at < len(lines):
        skip = _header_length(lines, at) or _attribution_length(lines, at)
        if not skip and not _RULER.fullmatch(lines[at]):
            kept.append(lines[at])
        at += skip or 1
    return kept


def _gist(lines: list[str]) -> str:
    """Letters, digits and symbols alone: clients rewrap, restyle and relink what they quote."""
    text = "\n".join(re.sub(r"^[> ]*(?:\d+[.)] |```\w*)?", "", line) for line in lines)
    text = re.sub(r"(?:https?://|mailto:)[^\s<>()\[\]]{0,2000}(?=[>)\]])", "", text)
    return re.sub(r"[\s!-/:-@\[-`{-~•·]+", "", text).casefold()


def _is_held(quote: str, held: list[str]) -> bool:
    """Whether it is whole texts that we hold, one below another, then at most a part of one."""
    while quote and not any(quote in text for text in held):
        whole = next((text for text in held if quote.startswith(text)), None)
        if whole is None:
            return False
        quote = quote[len(whole) :]
    return True
