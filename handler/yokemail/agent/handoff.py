"""A mail as the model is given it."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from yokemail.agent.history import visible
from yokemail.agent.request import Request
from yokemail.agent.tools.files import MAIL
from yokemail.gate.roles import role_of
from yokemail.mail.body import Body
from yokemail.mail.compose import Thread
from yokemail.mail.message import Email
from yokemail.mail.quotes import split_forward, without_known_quote
from yokemail.settings import Settings
from yokemail.state.conversations import Snapshot

LONGEST_BODY = 100_000
BODY = "body.txt"


def from_mail(mail: Email, body: Body, snapshot: Snapshot, settings: Settings) -> Request:
    role = role_of(mail.sender, settings)
    known = [t for e in visible(snapshot, settings.context_tokens) for t in e.quotable]
    text = without_known_quote(settings.redact(body.text), known)
    request = Request(mail.sender, role, Thread.below(mail), "", written=text)
    # The name is the sender's to choose, so it must not look like an address or a role.
    name = re.sub(r'[<>()"@]', "", re.sub(r"<[^<>]*>\s*$", "", mail.text("from"))).strip()
    name = f"{name} " if "<" in mail.get("from") and name else ""
    head = (
        f"From: {name}<{mail.sender}> ({role})\nSubject: {mail.subject}\n"
        f"Date: {mail.text('date')}\n{now_line(settings)}"
    )
    own, forwarded = split_forward(text[:LONGEST_BODY], mail.subject)
    parts = [head, _inert(own), material("forwarded", forwarded) if forwarded else ""]
    if len(text) > LONGEST_BODY:
        request.texts[BODY] = text
        parts.append(f"[Cut at {LONGEST_BODY:,} of {len(text):,} characters. Read {MAIL}/{BODY}.]")
    request.handoff = settings.redact("\n\n".join(filter(None, parts)))
    return request


def now_line(settings: Settings) -> str:
    return f"Now: {datetime.now(ZoneInfo(settings.timezone)):%a %Y-%m-%d %H:%M} {settings.timezone}"


def material(kind: str, text: str) -> str:
    return f'<material kind="{kind}">\n{_inert(text)}\n</material>'


def _inert(text: str) -> str:
    """Text cannot close the tag that sets it apart."""
    return re.sub(r"(?i)<(\s{0,9}/?\s{0,9}material)", r"&lt;\1", text.strip("\n"))
