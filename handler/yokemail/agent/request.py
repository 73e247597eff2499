"""What one turn is asked, whether by a mail, a reminder or the terminal."""

from dataclasses import dataclass, field

from yokemail.gate.roles import Role
from yokemail.mail.compose import Thread

MAIL = "@mail"  # the folder of what came with this mail, which is not part of the workspace


@dataclass
class Request:
    sender: str
    role: Role
    thread: Thread
    handoff: str
    written: str = ""  # the mail's text, as a later mail might quote it
    texts: dict[str, str] = field(default_factory=dict)  # by name, to be read in pieces
    originals: dict[str, bytes] = field(default_factory=dict)
    images: list[bytes] = field(default_factory=list)
    urls: list[str] = field(default_factory=list)  # that the owner wrote
    is_reminder: bool = False
