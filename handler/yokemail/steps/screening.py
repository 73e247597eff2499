"""Putting unseen mail through the gate, and acting on every verdict but a wake."""

import hashlib
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import replace
from email.utils import formatdate

from yokemail.errors import MailFailed, Outage
from yokemail.events import Kind
from yokemail.gate.authentication import Proof, authenticate, signatures
from yokemail.gate.counters import HOUR
from yokemail.gate.roles import Role
from yokemail.gate.rules import Action, Case, Verdict, judge
from yokemail.mail import uids
from yokemail.mail.compose import Thread
from yokemail.mail.folders import Folder
from yokemail.mail.mailbox import INBOX
from yokemail.mail.message import LARGEST_MAIL, Email
from yokemail.state.ledger import MOST_LISTED, Down, Listed
from yokemail.steps.notices import tell, tell_of_budget, tell_of_wait
from yokemail.steps.run import Run

_EVENTS = {
    Action.SKIP: Kind.MAIL_SKIPPED,
    Action.IGNORE: Kind.MAIL_IGNORED,
    Action.HOLD: Kind.MAIL_HELD,
    Action.DEFER: Kind.MAIL_DEFERRED,
    Action.WAKE: Kind.MAIL_WOKE,
}
_LABELS = {Action.IGNORE: "ignored", Action.HOLD: "held"}


def id_of(run: Run, mail: Email) -> str:
    """The correlation id: the same in every run that handles this mail."""
    return hashlib.sha256(f"{run.ledger.validity}/{mail.uid}".encode()).hexdigest()[:8]


async def admitted(run: Run, ready: list[int]) -> AsyncIterator[Case]:
    """The mail that may wake the agent, for as long as the run may start a turn."""
    async for asked, batch in run.mailbox.headers(ready):
        for uid in set(asked) - {mail.uid for mail in batch}:  # usually gone; never assume so
            run.ledger.defer(uid, "the server did not return its headers", time.time() + 600)
        labels: dict[str, list[int]] = defaultdict(list)
        for mail in batch:
            if not run.may_start_turn:
                break
            if r"\seen" not in mail.flags and (case := await _screen(run, mail, labels)):
                yield case
        for label, marked in labels.items():
            await run.mailbox.label(marked, label)
        if not run.may_start_turn:
            break
    if len(run.ledger.gated) > 20:  # mail that has left the inbox need not break the ranges
        others = await run.mailbox.search("UID", uids.all_but(run.ledger.gated))
        others = [uid for uid in others if not uids.contains(run.ledger.gated, uid)]
        run.ledger.gated = uids.close_gaps(run.ledger.gated, others)


async def examine(
    run: Run, mail: Email, raw: bytes = b"", folder: Folder = INBOX, always: bool = False
) -> Case:
    """The gate's input. We check a signature ourselves only when all else would admit the mail."""
    proof = authenticate(mail, run.settings)
    case = Case(mail, proof, run.settings, run.ledger.counters, time.time())
    if proof.result != "unknown" or not signatures(mail) or mail.size > LARGEST_MAIL:
        return case
    if not always and judge(replace(case, proof=Proof("pass", ""))).action not in (
        Action.WAKE,
        Action.DEFER,
    ):
        return case
    from yokemail.mail.dkim import verify

    raw = raw or await run.mailbox.download(mail.uid, folder) or b""
    return replace(case, proof=await verify(mail, raw, run.settings, run.deadline))


async def _screen(run: Run, mail: Email, labels: dict[str, list[int]]) -> Case | None:
    try:
        case = await examine(run, mail)
    except MailFailed as failure:  # it could not be fetched to check its signature
        run.ledger.defer(mail.uid, str(failure), time.time() + HOUR)
        _log(run, mail, Verdict(Action.DEFER, "authentication", str(failure)))
        return None
    except Outage as outage:
        if outage.service != "dns":
            raise
        await postpone(run, mail, run.note_outage(outage, id_of(run, mail)))
        return None
    verdict = judge(case)
    if verdict.action is Action.WAKE and (down := run.ledger.blocking_outage(case.now)):
        await postpone(run, mail, down)
        return None
    _log(run, mail, verdict)
    if verdict.action is Action.WAKE:
        return case
    if verdict.action is Action.DEFER:
        await _defer(run, case, verdict)
        return None
    if verdict.action is Action.HOLD:
        await _hold(run, case, verdict)
    if verdict.action in _LABELS:
        labels[_LABELS[verdict.action]].append(mail.uid)
    run.ledger.gated = uids.add(run.ledger.gated, [mail.uid])
    return None


async def postpone(run: Run, mail: Email, down: Down) -> None:
    """Leave a mail until an outage may have passed."""
    since, what = max(mail.received, down.since), "Your mail has arrived, and has to wait."
    # Not in the mail's thread: after a DNS failure, nothing says that the owner wrote it.
    thread = Thread("Your mail is waiting")
    until, _ = await tell_of_wait(run, down, mail.sender, thread, since, down.retry_at, what)
    run.ledger.defer(mail.uid, down.cause, until)
    _log(run, mail, Verdict(Action.DEFER, "outage", down.cause))


async def _defer(run: Run, case: Case, verdict: Verdict) -> None:
    short = case.counters.shortfall(case.purse, run.settings, case.now)
    assert short
    run.ledger.defer(case.mail.uid, verdict.reason, short.until)
    to = case.mail.sender if case.role is Role.OWNER else run.settings.owners[0]
    await tell_of_budget(run, to, case.purse, short)


async def _hold(run: Run, case: Case, verdict: Verdict) -> None:
    mail = case.mail
    listed = Listed.of(mail.uid, mail.sender, run.settings.redact(mail.subject), verdict.reason)
    run.ledger.held = [*run.ledger.held, listed][-MOST_LISTED:]
    if case.role is Role.OWNER:
        # It may be a forgery, so none of its words are passed on.
        text = (
            f"A mail from your address arrived on {formatdate(mail.received, usegmt=True)}, and I "
            f"did not answer it ({verdict.reason}).\n\nIf you did not send it, there is nothing to "
            "do. If you did, `yokemail doctor` shows what to change, and `yokemail check "
            "--release` then has it judged again. I send this notice at most once a day."
        )
        thread = Thread("A mail from your address was held")
        await tell(run, mail.sender, thread, text, daily=f"held {mail.sender}")


def _log(run: Run, mail: Email, verdict: Verdict) -> None:
    facts = {"sender": mail.sender, "subject": mail.subject, "reason": verdict.reason}
    run.log.emit(_EVENTS[verdict.action], id_of(run, mail), **facts)
