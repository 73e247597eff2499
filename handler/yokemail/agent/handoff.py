"""A mail, or a reminder, as the model is given it."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from yokemail.agent.history import visible
from yokemail.agent.request import MAIL, Request
from yokemail.agent.web import urls_in
from yokemail.gate.roles import Role, role_of
from yokemail.mail.body import Body
from yokemail.mail.compose import Thread
from yokemail.mail.documents import Reading, read_attachments
from yokemail.mail.message import Email
from yokemail.mail.quotes import outside_quotes, split_forward, without_known_quote
from yokemail.settings import Settings
from yokemail.state.conversations import Snapshot
from yokemail.state.reminders import Reminder

LONGEST_BODY = 100_000
BODY = "whole-mail.txt"
SHORT_DOCUMENT, ALL_DOCUMENTS, PREVIEW = 8000, 20_000, 1000  # characters in the handoff


def from_mail(
    mail: Email, body: Body, snapshot: Snapshot, settings: Settings, read_until: float
) -> Request:
    role = role_of(mail.sender, settings)
    known = [t for e in visible(snapshot, settings.context_tokens) for t in e.quotable]
    whole = settings.redact(body.text)
    text = without_known_quote(whole, known)
    request = Request(mail.sender, role, Thread.below(mail), "", written=text)
    # The name is the sender's to choose, so it must not look like an address or a role.
    name = re.sub(r'[<>()"@]', "", re.sub(r"<[^<>]*>\s*$", "", mail.text("from"))).strip()
    name = f"{name} " if "<" in mail.get("from") and name else ""
    head = (
        f"From: {name}<{mail.sender}> ({role})\nSubject: {_inert(mail.subject)}\n"
        f"Date: {mail.text('date')}\n{_now(settings)}"
    )
    above, forwarded, below = split_forward(text[:LONGEST_BODY])
    parts = [head, _inert(above), forwarded and material("forwarded", forwarded), _inert(below)]
    own = f"{above}\n{below}"
    if len(text) > LONGEST_BODY:
        request.texts[BODY] = text
        parts.append(f"[Cut at {LONGEST_BODY:,} of {len(text):,} characters. Read {MAIL}/{BODY}.]")
    readings = read_attachments(body.attachments, read_until)
    parts += _attach(request, readings, settings)
    request.handoff = settings.redact("\n\n".join(filter(None, parts)))
    if role is Role.OWNER:
        # With no quotation left in it, even a URL that we once wrote is the owner's own word.
        typed = not mail.is_reply or text != whole
        request.urls = urls_in(outside_quotes(own)) if typed else []
        request.urls += _owners_urls(
            f"{mail.subject}\n{own}", forwarded, readings, snapshot, settings
        )
    return request


def from_reminder(reminder: Reminder, settings: Settings) -> Request:
    handoff = (
        f"A reminder that you set ({reminder.id}) is due. What you answer now is sent to "
        f"{reminder.sender}.\nSubject: {reminder.subject}\n{_now(settings)}\n\n"
        f"{reminder.describe(settings.timezone)}"
    )
    return Request(
        reminder.sender, Role.OWNER, reminder.thread, handoff, urls=reminder.urls, is_reminder=True
    )


def material(kind: str, text: str) -> str:
    return f'<material kind="{kind}">\n{_inert(text)}\n</material>'


def _attach(request: Request, readings: list[Reading], settings: Settings) -> list[str]:
    parts, room = [], ALL_DOCUMENTS
    for number, reading in enumerate(readings, 1):
        name = reading.name
        while name in request.originals or name in request.texts:
            name = f"{number}-{name}"
        request.originals[name] = reading.data
        request.images += reading.images
        text = shown = settings.redact(reading.text)
        if text:
            request.texts[name] = text
        if len(text) > min(SHORT_DOCUMENT, room):
            shown = (
                f"{text[: min(PREVIEW, room)]}\n[{len(text):,} characters in all: read the rest]"
            )
        room = max(0, room - len(shown))
        pictures = f"[Pictures shown: {len(reading.images)}]" * bool(reading.images)
        note = f"[Not readable{' in full' * bool(text or pictures)}. {reading.note}]" * bool(
            reading.note
        )
        parts.append(
            material(f"attachment {MAIL}/{name}", "\n".join(filter(None, (shown, pictures, note))))
        )
    return parts


def _owners_urls(
    own: str, forwarded: str, readings: list[Reading], snapshot: Snapshot, settings: Settings
) -> list[str]:
    """Never from our own words: the model could write a URL, and have it quoted back."""
    others = [] if _quotes_us(forwarded, settings) else [forwarded]
    others += [
        r.text
        for r in readings
        if not settings.is_own(r.sender) and not _quotes_us(r.text, settings)
    ]
    ours = (
        m["content"] for e in snapshot.exchanges for m in e.messages if m["role"] == "assistant"
    )
    written_by_us = set(urls_in("\n".join(ours)))
    found = urls_in("\n".join((outside_quotes(own), *others)))
    return [url for url in found if url not in written_by_us]


def _quotes_us(text: str, settings: Settings) -> bool:
    return any(own in text.lower() for own in settings.own_addresses)


def _now(settings: Settings) -> str:
    return f"Now: {datetime.now(ZoneInfo(settings.timezone)):%a %Y-%m-%d %H:%M} {settings.timezone}"


def _inert(text: str) -> str:
    """Text cannot close the tag that sets it apart."""
    return re.sub(r"(?i)<(\s{0,9}/?\s{0,9}material)", r"&lt;\1", text.strip("\n"))
