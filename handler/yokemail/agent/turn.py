"""One turn: a request in, and an answer with its effects out. Nothing is stored or sent here."""

import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from yokemail.agent import definitions, history, tools
from yokemail.agent.desk import Desk
from yokemail.agent.model import Model
from yokemail.agent.prompt import system_prompt
from yokemail.agent.request import Request
from yokemail.agent.session import Messages, OurSession
from yokemail.deadline import Deadline
from yokemail.gate.roles import Role
from yokemail.mail.compose import Outgoing
from yokemail.mail.message import bare_subject
from yokemail.memory import Memory
from yokemail.settings import Settings
from yokemail.state.conversations import Entry, Exchange
from yokemail.usage import Usage
from yokemail.workspace.changes import Change, Edit, Files
from yokemail.workspace.scratch import Scratch

CACHE_SECONDS = 300
LONGEST_ARCHIVED = 2_000_000  # characters of one mail's own text


@dataclass(frozen=True)
class Turn:
    answer: str
    exchange: Exchange  # for the history
    entry: Entry  # for the archive
    change: Change | None
    receipt: list[str]
    outbox: list[Outgoing]
    attached: dict[str, bytes]

    @property
    def is_silent(self) -> bool:
        return self.answer.strip() in ("{{NO_REPLY}}", "NO_REPLY")


async def take_turn(
    request: Request, memory: Memory, settings: Settings, deadline: Deadline, usage: Usage
) -> Turn:
    earlier = history.visible(memory.conversation.snapshot, settings.context_tokens)
    model = Model(settings, deadline, usage)
    model.warm = bool(earlier) and earlier[-1].at > time.time() - CACHE_SECONDS
    model.images = {request.handoff: request.images} if request.images else {}
    is_owner, now = request.role is Role.OWNER, time.time()
    entry = _entry(request, settings, now)
    with tempfile.TemporaryDirectory(prefix="yokemail-") as folder:
        scratch = Scratch(
            memory.workspace.files, Path(folder).resolve() / "workspace", not is_owner
        )
        desk = Desk(settings, deadline, request, memory, model, scratch)
        answer, added = await _converse(
            desk, earlier, memory.workspace.files if is_owner else Files()
        )
        edits = scratch.edits()
    receipt = [_describe(path, edit) for path, edit in edits.items()] + desk.receipt
    entry.texts[next(iter(entry.texts))] += "\n".join((f"\n\nAnswer: {answer}", *receipt))
    # Text that the history holds only in part cannot stand in for a quotation of it.
    room = history.longest_message(settings.context_tokens) - 1000
    quotable = [t for t in (request.written, answer, "\n".join(receipt)) if len(t.encode()) < room]
    messages = history.to_keep(added, settings.context_tokens)
    exchange = Exchange(at=now, messages=messages, quotable=quotable, urls=request.urls[:20])
    subject = settings.redact(request.thread.subject)[:100]
    change = Change(id=uuid.uuid4().hex, at=now, message=subject, edits=edits) if edits else None
    return Turn(answer, exchange, entry, change, receipt, desk.outbox, desk.attached)


async def _converse(desk: Desk, earlier: list[Exchange], files: Files) -> tuple[str, Messages]:
    session = OurSession(desk)
    own, skills = definitions.own_definition(files), definitions.skills(files)
    prompt = system_prompt(
        desk, own.prompt if own else session.agent.definition.system_prompt, skills
    )
    messages = [{"role": "system", "content": prompt}]
    offered = tools.offered(desk, skills, own.tools if own else None)
    for exchange in earlier:  # without tools, Bedrock refuses any mention of their use
        messages += exchange.messages if offered else (exchange.messages[0], exchange.messages[-1])
    answer, added = await session.converse(messages, desk.request.handoff, offered)
    # Some models answer beside a tool call, and then have nothing to add.
    said = [m["content"] for m in added if m["role"] == "assistant" and m["content"].strip()]
    if said and not answer.strip():
        answer = "\n\n".join(said)
        added = [added[0], {"role": "assistant", "content": answer}]
    return answer, added


def _entry(request: Request, settings: Settings, now: float) -> Entry:
    subject = settings.redact(bare_subject(request.thread.subject))
    written = request.handoff if request.is_reminder else request.written[:LONGEST_ARCHIVED]
    texts = {f"{request.sender}: {subject}": written}
    for name, text in request.texts.items():
        if name in request.originals:
            texts[f"{settings.redact(name)}, attached to: {subject}"] = text
    return Entry(at=now, texts=texts)


def _describe(path: str, edit: Edit) -> str:
    verb = "Created" if edit.before is None else "Deleted" if edit.after is None else "Changed"
    return f"{verb} {path}"
