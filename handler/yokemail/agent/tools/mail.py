"""Tools that add to what is sent, after the commit."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from yokemail.agent.desk import Desk
from yokemail.agent.tools.files import FileTools
from yokemail.gate.roles import gets_drafts
from yokemail.mail.addresses import matches, only_address
from yokemail.mail.compose import Outgoing, Thread
from yokemail.workspace.scratch import Denied

MOST_MAILS = 5
LARGEST_ATTACHMENTS = 15 * 1024 * 1024  # encoded, still under the 25 MB that providers take


@dataclass
class MailTools:
    desk: Desk

    async def attach(self, path: str, content: str = "") -> str:
        """Attach a file to your reply. With `content`, make one by that name without saving it."""
        data = content.encode() if content else FileTools(self.desk).original(path)
        name = PurePosixPath(path).name or "attachment"
        others = (len(file) for other, file in self.desk.attached.items() if other != name)
        if len(data) + sum(others) > LARGEST_ATTACHMENTS:
            raise Denied("A reply can carry 15 MB of files at most.")
        self.desk.attached[name] = data
        self.desk.receipt.append(f"Attached {name}")
        return f"{name} will be attached."

    async def send_email(self, to: str, subject: str, body: str) -> str:
        """Send a new email in Markdown to one address, when your owner asks for it."""
        settings, address = self.desk.settings, only_address(to)
        if not matches(address, settings.may_email) or not address or settings.is_own(address):
            raise Denied(f"You may write only to: {', '.join(settings.may_email)}.")
        if not settings.may_write_to(address):
            raise Denied("EMAIL_RECIPIENT_WHITELIST_* does not allow that address.")
        if len(self.desk.outbox) >= MOST_MAILS:
            raise Denied(f"One turn may send {MOST_MAILS} mails at most.")
        subject = " ".join(subject.split())[:200]
        self.desk.outbox.append(Outgoing(address, Thread(subject), body))
        verb = "Drafted" if gets_drafts(address, settings) else "Sent"
        self.desk.receipt.append(f'{verb} "{subject}" to {address}')
        return "It will go when this turn ends."
