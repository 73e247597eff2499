"""One turn: a request in, and an answer with its effects out. Nothing is stored or sent here."""

import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from yokemail.agent import history, tools
from yokemail.agent.desk import Desk
from yokemail.agent.model import Model
from yokemail.agent.prompt import system_prompt
from yokemail.agent.request import Request
from yokemail.agent.session import OurSession
from yokemail.deadline import Deadline
from yokemail.gate.roles import Role
from yokemail.mail.compose import Outgoing
from yokemail.settings import Settings
from yokemail.state.conversations import Conversation, Exchange
from yokemail.state.objects import Objects
from yokemail.usage import Usage
from yokemail.workspace.changes import Change, Edit
from yokemail.workspace.scratch import Scratch
from yokemail.workspace.sync import Workspace

CACHE_SECONDS = 300


@dataclass(frozen=True)
class Turn:
    answer: str
    exchange: Exchange
    change: Change | None
    receipt: list[str]
    outbox: list[Outgoing]
    attached: dict[str, bytes]

    @property
    def is_silent(self) -> bool:
        return self.answer.strip() in ("{{NO_REPLY}}", "NO_REPLY")


async def take_turn(
    request: Request,
    conversation: Conversation,
    workspace: Workspace,
    objects: Objects,
    settings: Settings,
    deadline: Deadline,
    usage: Usage,
) -> Turn:
    earlier = history.visible(conversation.snapshot, settings.context_tokens)
    model = Model(settings, deadline, usage)
    model.warm = bool(earlier) and earlier[-1].at > time.time() - CACHE_SECONDS
    model.images = {request.handoff: request.images} if request.images else {}
    with tempfile.TemporaryDirectory(prefix="yokemail-") as folder:
        root = Path(folder).resolve() / "workspace"
        scratch = Scratch(workspace.files, root, public_only=request.role is not Role.OWNER)
        desk = Desk(settings, deadline, request, conversation, workspace, objects, model, scratch)
        session = OurSession(desk)
        session.agent.tools.update({spec.name: spec for spec in tools.offered(desk)})
        prompt = system_prompt(desk, session.agent.definition.system_prompt)
        messages = [{"role": "system", "content": prompt}]
        messages += [message for exchange in earlier for message in exchange.messages]
        answer, added = await session.converse(messages, request.handoff)
        edits = scratch.edits()
    receipt = [_describe(path, edit) for path, edit in edits.items()] + desk.receipt
    room = settings.context_tokens * history.BYTES_A_TOKEN // 5
    exchange = Exchange(
        at=time.time(),
        messages=history.to_keep(added, settings.context_tokens),
        # Text that the history holds only in part cannot stand in for a quotation of it.
        quotable=[
            t for t in (request.written, answer, "\n".join(receipt)) if len(t.encode()) < room - 500
        ],
        urls=request.urls[:50],
    )
    subject = settings.redact(request.thread.subject)[:100]
    change = Change(id=uuid.uuid4().hex, at=exchange.at, message=subject, edits=edits)
    return Turn(answer, exchange, change if edits else None, receipt, desk.outbox, desk.attached)


def _describe(path: str, edit: Edit) -> str:
    verb = "Created" if edit.before is None else "Deleted" if edit.after is None else "Changed"
    return f"{verb} {path}"
