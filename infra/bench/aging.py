"""As it ages"""

import statistics
from collections.abc import Iterator

from bench.measure import TICK, cold, median, milliseconds, new_world, prose, table
from bench.seeding import seed, seed_notes
from bench.warm import package
from emulator import emulated
from yokemail.sandbox.client import mail
from yokemail.sandbox.model import Use

CYCLE = 25  # emails from one fold of the history and indexing of the archive to the next


def main() -> None:
    head = ["Earlier exchanges", "One email (warm)", "S3 bytes", "Model input", "`recall`"]
    table(head, map(_after, (100, 1000, 10_000)))
    table(["Idle tick with", "warm", "cold"], _idle())
    table(
        ["Notes", "One email (cold)", "that writes a note", "that searches them"],
        map(_notes, (100, 1000)),
    )


def _after(exchanges: int) -> list[object]:
    with new_world() as world:
        seed(world, exchanges=exchanges)
        world.model.default = lambda asked: prose(80)
        with emulated(package(), world.cold_environment()) as function:
            times = []
            for number in range(CYCLE + 1):
                world.mailbox.deliver(mail(prose(80), prose(4)))
                times.append(milliseconds(function.invoke))
                if not number:  # that one paid for the imports
                    times, world.aws.requests, world.model.requests = [], [], []
            stored = sum(size for *_, size in world.aws.requests) / CYCLE / 1000
            sent = sum(len(asked.body) for asked in world.model.requests) / CYCLE / 1000
            world.model.script += [Use("recall", {"query": prose(6)}), "Found."]
            world.mailbox.deliver(mail())
            function.invoke()
        before, after = world.model.requests[-2:]
        assert after.last.startswith("[20")
    recall = f"{after.at - before.at:.2f} s"
    return [
        f"{exchanges:,}",
        f"{statistics.mean(times):.0f} ms",
        f"{stored:.0f} KB",
        f"{sent:.1f} KB",
        recall,
    ]


def _idle() -> Iterator[list[object]]:
    for held, reminders in ((0, 0), (500, 0), (5000, 0), (0, 100), (0, 1000)):
        with new_world() as world:
            seed(world, reminders=reminders)
            world.mailbox.deliver(*[bytes(mail(sender="eve@evil.test"))] * held)
            with emulated(package(), world.cold_environment()) as function:
                function.invoke()
                warm = statistics.median(milliseconds(function.invoke) for _ in range(41))
            name = (
                f"{held:,} held mails"
                if held
                else f"{reminders:,} reminders"
                if reminders
                else "nothing"
            )
            yield [name, f"{warm:.1f} ms", median(cold(world, *TICK) for _ in range(3))]


def _notes(notes: int) -> list[object]:
    with new_world() as world:
        seed_notes(world, notes)
        row: list[object] = [f"{notes:,}, in {3 * notes:,} commits"]
        append = Use("update", {"path": "memory/1.md", "new_string": "More."})
        for uses in ([], [append], [Use("search", {"pattern": "zzz"})]):
            world.mailbox.deliver(*(mail(subject=prose(4)) for _ in range(3)))
            world.model.script += [*uses, "Done."] * 3
            row.append(median(cold(world, *TICK) for _ in range(3)))
    return row
