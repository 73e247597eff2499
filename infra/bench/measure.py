"""Timing whole processes, and printing Markdown tables."""

import json
import random
import statistics
import string
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from yokemail.sandbox.world import World

YOKEMAIL = str(Path(sys.executable).with_name("yokemail"))
TICK = (YOKEMAIL, "run", "--once")
# From a small process, because a child's peak memory starts at its parent's.
_LAUNCHER = """import json, os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n" + json.dumps([status, time.perf_counter() - started, usage.ru_maxrss / 1024]))"""
_dice = random.Random(1)
_WORDS = [
    "".join(_dice.choices(string.ascii_lowercase, k=_dice.randint(2, 9))) for _ in range(20_000)
]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def new_world() -> World:
    world = World("dovecot")
    world.env |= {"YOKEMAIL_MAX_WAKES_PER_HOUR": "9999", "YOKEMAIL_MAX_WAKES_PER_DAY": "9999"}
    world.mailbox.create("Archive", "Sent")
    world.git.push({"PERSONAL.md": "- Name: Ada\n- Likes short answers\n"})
    cold(world, *TICK)  # the very first run writes its baseline
    return world


def cold(world: World, *command: str) -> Cost:
    output = world.run("-S", "-c", _LAUNCHER, *command)[1]
    status, seconds, megabytes = json.loads(output.splitlines()[-1])
    if status:
        raise SystemExit(output[-2000:])
    return Cost(seconds, megabytes)


def median(costs: Iterable[Cost]) -> Cost:
    every = list(costs)
    return Cost(
        *(statistics.median(getattr(c, name) for c in every) for name in ("seconds", "megabytes"))
    )


def milliseconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000


def prose(words: int) -> str:
    """Made-up words, as unevenly common as real ones."""
    return " ".join(_WORDS[int(len(_WORDS) ** _dice.random()) - 1] for _ in range(words))


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("| " + " | ".join(head) + " |\n|" + "---|" * len(head))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
