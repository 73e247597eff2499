"""The built package under Lambda's runtime emulator"""

import shutil
import statistics
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from bench.measure import milliseconds, new_world, table
from emulator import emulated, this_machine
from package import sam_build
from yokemail.sandbox.client import mail
from yokemail.sandbox.world import SERVICES


@cache
def package() -> Path:
    return sam_build(this_machine())


def main() -> None:
    near, far = _times(0), _times(0.03)
    table(["", "loopback", "30 ms away"], ([name, near[name], far[name]] for name in near))
    table(["Calls", *SERVICES], _calls())


def _times(delay: float) -> dict[str, str]:
    with new_world() as world:
        if delay:
            world.watch(lambda service, data: True, delay)
        shutil.copy(Path(__file__).with_name("bare.py"), world.folder)
        bare_env = world.cold_environment() | {"PYTHONPATH": str(world.folder)}
        with (
            emulated(package(), world.cold_environment()) as ours,
            emulated(package(), bare_env, "bare.handler") as bare,
        ):
            cold_idle = milliseconds(ours.invoke)
            pairs = [(milliseconds(ours.invoke), milliseconds(bare.invoke)) for _ in range(41)]
            idle, least = map(statistics.median, zip(*pairs, strict=True))
            emails = []
            for number in range(10):
                world.mailbox.deliver(mail(subject=f"Mail {number}"))
                emails.append(milliseconds(ours.invoke))
        assert len(world.smtp.sent) == len(emails)
    return {
        "Cold start, idle": f"{cold_idle:.0f} ms",
        "Warm idle tick": f"{idle:.0f} ms",
        "Bare script": f"{least:.0f} ms",
        "Warm idle tick / bare script": f"{idle / least:.2f}x",
        "First email after a cold start": f"{emails[0]:.0f} ms",
        "Later emails": f"{statistics.median(emails[1:]):.0f} ms",
    }


def _calls() -> Iterator[list[object]]:
    calls = Counter[str]()

    def count(service: str, data: bytes) -> bool:
        calls[service] += 1
        return True

    with new_world() as world:
        world.watch(count)
        with emulated(package(), world.cold_environment()) as function:
            for name, mails in (("", 1), ("Warm idle tick", 0), ("Warm, one email", 1)):
                world.mailbox.deliver(*(mail() for _ in range(mails)))
                calls.clear()
                function.invoke()
                if name:
                    yield [name, *(calls[service] for service in SERVICES)]
