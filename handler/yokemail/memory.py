"""All that one turn remembers."""

from dataclasses import dataclass

from yokemail.state.conversations import Conversation
from yokemail.state.objects import Objects
from yokemail.state.reminders import Diary
from yokemail.workspace.sync import Workspace


@dataclass(frozen=True)
class Memory:
    objects: Objects
    conversation: Conversation
    workspace: Workspace
    diary: Diary
