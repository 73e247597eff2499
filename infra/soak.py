"""`make soak`: many mails through overlapping processes, kill -9 and dropped connections."""

import argparse
import random
import re
import subprocess
import time
import uuid
from collections import Counter, defaultdict

from yokemail.sandbox.client import mail
from yokemail.sandbox.model import Asked, Said, Use
from yokemail.sandbox.proxy import Passes
from yokemail.sandbox.world import World

SETTINGS = {"TIMEOUT_SECONDS": 6, "RETRY_SECONDS": 0, "MAX_EMAILS": 8, "MAX_TOKENS_PER_DAY": 10**11}
SETTINGS |= {"MAX_WAKES_PER_HOUR": 10**6, "MAX_WAKES_PER_DAY": 10**6}


class Chaos:
    """The seed fixes the dice. Which call meets which throw still depends on timing."""

    def __init__(self, seed: int, rate: float) -> None:
        self.rate = rate
        self.faults: Counter[str] = Counter()
        self.processes: list[subprocess.Popen[str]] = []
        self._dice = random.Random(seed)

    def on_call(self, service: str, data: bytes) -> bool | Passes:
        if self._dice.random() >= self.rate:
            return True
        fault = self._dice.choices(("kill -9", "request dropped", "answer lost"), (1, 2, 2))[0]
        self.faults[fault] += 1
        if fault == "request dropped":
            return False
        if fault == "answer lost":
            return lambda: False
        return self._kill() if self._dice.random() < 0.5 else self._kill

    def on_data(self, message: object) -> str | None:
        return "451 Try later" if self._happens("SMTP 451") else None

    def answer(self, asked: Asked) -> Said:
        if self._happens("model 503"):
            return 503
        token = re.findall(r"mail-\d+", asked.mail)
        if token and asked.tools and not asked.is_after_tool:
            return Use("update", {"path": "log.md", "new_string": f"{token[0]}\n"})
        return f"Answer {uuid.uuid4().hex}"  # a turn that ran again could not write the same bytes

    def _happens(self, fault: str) -> bool:
        happens = self._dice.random() < self.rate * 2
        self.faults[fault] += happens
        return happens

    def _kill(self) -> bool:
        for process in list(self.processes):
            process.kill()
        return False


def soak(count: int, seed: int, rate: float) -> bool:
    chaos, started = Chaos(seed, rate), time.monotonic()
    with World("dovecot") as world:
        world.git.push({"log.md": "start\n"})
        world.env |= {f"YOKEMAIL_{name}": str(value) for name, value in SETTINGS.items()}
        world.model.default, world.smtp.on_data = chaos.answer, chaos.on_data
        world.watch(chaos.on_call)
        mails = [bytes(mail(f"Log mail-{n}", f"mail-{n}")) for n in range(count)]
        world.mailbox.deliver(*mails, *random.Random(seed).sample(mails, count // 20))
        runs = _drain(world, chaos, until=started + 300 + count * 4)
        chaos.rate = 0
        parked = [message for message in world.mailbox.folder() if message.seen]
        for message in parked:  # as its owner is told to
            world.mailbox.flag(message.uid, "-", r"\Seen")
        runs += _drain(world, chaos, until=time.monotonic() + 120)

        replies = defaultdict(list)
        for message in world.smtp.sent:
            if message.text.startswith("Answer"):
                replies[message["Subject"].removeprefix("Re: ")].append(message.raw)
        logged = Counter(world.git.files()["log.md"].split())
        names = [f"mail-{n}" for n in range(count)]
        wrong = {
            "lost (no reply, or no note in git)": sum(
                not (replies[n] and logged[n]) for n in names
            ),
            "re-run after the commit": sum(
                len(set(replies[n])) > 1 or logged[n] > 1 for n in names
            ),
            "not archived exactly once": abs(
                count + count // 20 - len(world.mailbox.folder("Archive"))
            ),
        }
    print(f"{count} mails and {count // 20} redeliveries, seed {seed}")
    print("Dovecot, SMTP and git are local, S3 is moto, the model is scripted")
    print(f"{runs} processes in {time.monotonic() - started:.0f} s; faults: {dict(chaos.faults)}")
    print(f"parked, then marked unread: {len(parked)}")
    print(
        f"duplicated, byte for byte: {sum(len(raws) - len(set(raws)) for raws in replies.values())}"
    )
    print(*(f"{what}: {number}" for what, number in wrong.items()), sep="\n")
    return not any(wrong.values())


def _drain(world: World, chaos: Chaos, until: float) -> int:
    """Keep two runs going at once, until one finds nothing to do."""
    runs, idle = 0, False
    while (not idle or chaos.processes) and time.monotonic() < until:
        while not idle and len(chaos.processes) < 2:
            chaos.processes.append(world.start("-m", "yokemail", "run", "--once"))
            runs += 1
        for process in list(chaos.processes):
            try:
                idle |= "status: idle" in process.communicate(timeout=0.2)[0]
                chaos.processes.remove(process)
            except subprocess.TimeoutExpired:
                pass
    return runs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mails", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rate", type=float, default=0.008, help="the chance of a fault, per call")
    args = parser.parse_args()
    raise SystemExit(0 if soak(args.mails, args.seed, args.rate) else 1)
