"""What the gate knows of the past: spending, and the pace of recent threads."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal

from yokemail.mail.message import Email, bare_subject
from yokemail.settings import Settings

HOUR, DAY = 3600, 86400
LOOP_SECONDS = 120  # an answer this soon after ours,
LOOP_TURNS = 10  # this many times in a row, is a machine's
LOOP_NEW_MAILS = 25  # where only the subject ties them together
MOST_THREADS = 50
Purse = Literal["owners", "others", "reminders"]
_SHARE = {"owners": 1, "others": 1, "reminders": 2}  # reminders get half of the owners' budget


@dataclass
class Spent:
    at: int
    wakes: int
    tokens: int


@dataclass
class Pace:
    at: int = 0  # of the latest turn
    turns: int = 0
    quick: int = 0  # answers in a row that came right after ours


@dataclass(frozen=True)
class Shortfall:
    setting: str
    until: float


@dataclass
class Counters:
    first_run: float
    spent: dict[Purse, list[Spent]] = field(default_factory=dict)
    threads: dict[str, Pace] = field(default_factory=dict)

    def spend(self, purse: Purse, now: float, wakes: int = 0, tokens: int = 0) -> None:
        """Kept by the minute for an hour and by the hour for a day, so that it stays small."""
        buckets: dict[tuple[int, int], Spent] = {}
        for entry in (*self._since(purse, now - DAY), Spent(int(now), wakes, tokens)):
            width = 60 if entry.at > now - HOUR else HOUR
            bucket = buckets.setdefault((width, entry.at // width), Spent(0, 0, 0))
            bucket.at = max(bucket.at, entry.at)
            bucket.wakes += entry.wakes
            bucket.tokens += entry.tokens
        self.spent[purse] = sorted(buckets.values(), key=lambda entry: entry.at)

    def refund_wake(self, purse: Purse) -> None:
        for entry in reversed(self.spent.get(purse, [])):
            if entry.wakes:
                entry.wakes -= 1
                return

    def today(self, purse: Purse, now: float) -> Spent:
        entries = self._since(purse, now - DAY)
        return Spent(int(now), sum(e.wakes for e in entries), sum(e.tokens for e in entries))

    def tokens_left(self, purse: Purse, settings: Settings, now: float) -> int:
        return settings.max_tokens_per_day // _SHARE[purse] - self.today(purse, now).tokens

    def shortfall(self, purse: Purse, settings: Settings, now: float) -> Shortfall | None:
        """The budget that is used up, if one is, and when it frees."""
        found = [self.shortfall("owners", settings, now)] if purse == "reminders" else []
        for setting, limit, window, unit in (
            ("MAX_WAKES_PER_HOUR", settings.max_wakes_per_hour, HOUR, "wakes"),
            ("MAX_WAKES_PER_DAY", settings.max_wakes_per_day, DAY, "wakes"),
            ("MAX_TOKENS_PER_DAY", settings.max_tokens_per_day, DAY, "tokens"),
        ):
            used = 0
            for entry in reversed(self._since(purse, now - window)):
                if (used := used + getattr(entry, unit)) >= max(1, limit // _SHARE[purse]):
                    found.append(Shortfall(f"YOKEMAIL_{setting}", entry.at + window))
                    break
        return max(filter(None, found), key=lambda short: short.until, default=None)

    def pace(self, mail: Email) -> Pace:
        """Of this mail's thread, counting the turns before it."""
        before = self.threads.get(_thread_key(mail), Pace())
        quick = 0 <= mail.received - before.at <= LOOP_SECONDS
        return Pace(before.at, before.turns * mail.is_reply, before.quick + 1 if quick else 0)

    def count_turn(self, mail: Email, now: float) -> None:
        pace, key = self.pace(mail), _thread_key(mail)
        others = [(k, p) for k, p in self.threads.items() if k != key and p.at > now - DAY]
        self.threads = dict(
            [*others[1 - MOST_THREADS :], (key, Pace(int(now), pace.turns + 1, pace.quick))]
        )

    def _since(self, purse: Purse, moment: float) -> list[Spent]:
        return [entry for entry in self.spent.get(purse, []) if entry.at > moment]


def _thread_key(mail: Email) -> str:
    # By subject, because the machines that loop are the ones that drop References.
    return hashlib.sha256(f"{mail.sender} {bare_subject(mail.subject)}".encode()).hexdigest()[:10]
