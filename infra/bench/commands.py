"""Commands, as cold processes"""

from bench.measure import TICK, YOKEMAIL, cold, median, new_world, prose, table
from bench.seeding import seed, seed_notes
from yokemail.sandbox.client import mail
from yokemail.sandbox.model import Use


def main() -> None:
    small, large = _costs(1), _costs(10)
    table(["", "small", "ten times that"], ([name, small[name], large[name]] for name in small))


def _costs(scale: int) -> dict[str, object]:
    """Small is 1,000 exchanges, and 100 each of notes, reminders and unseen mails."""
    with new_world() as world:
        seed(world, exchanges=1000 * scale, reminders=100 * scale)
        seed_notes(world, 100 * scale)
        costs: dict[str, object] = {}
        world.env["YOKEMAIL_ALLOW_FROM"] = "gus@guests.test"
        for name, use in {
            "A turn that sets a reminder": Use("remind", {"when": "0 7 * * *", "note": "Tasks"}),
            "A turn that reads the git log": Use("git", {"action": "log"}),
            "A turn that uses a subagent": Use("agent", {"task": "Think."}),
        }.items():
            world.mailbox.deliver(mail(subject=prose(4)))
            world.model.script.append(use)
            costs[name] = cold(world, *TICK)
        world.mailbox.deliver(mail(sender="gus@guests.test"))
        costs["A guest's turn"] = cold(world, *TICK)
        world.mailbox.deliver(
            *(mail(prose(50), prose(5), f"a{n}@x.test") for n in range(100 * scale))
        )
        for command in ("--help", "check", "status", "doctor", "ask Hello", "export out"):
            costs[f"`{command}`"] = median(
                cold(world, YOKEMAIL, *command.split()) for _ in range(3)
            )
        costs["`forget`"] = cold(world, YOKEMAIL, "forget", "gus@guests.test")
        costs["A tick that gates the unseen mails"] = cold(world, *TICK)
    return costs
