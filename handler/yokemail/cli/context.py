"""What the commands share: the settings, a run that logs nothing, and tables."""

import asyncio
from argparse import Namespace
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from yokemail.deadline import Deadline
from yokemail.errors import Problem
from yokemail.events import Log, printable
from yokemail.settings import Settings
from yokemail.sources import load_settings

if TYPE_CHECKING:
    from yokemail.steps.run import Run

T = TypeVar("T")


def settings_for(args: Namespace) -> Settings:
    return load_settings(Path(".env"))


def with_run(settings: Settings, work: Callable[["Run"], Awaitable[T]]) -> T:
    from yokemail.steps.run import open_run

    async def main() -> T:
        deadline, log = Deadline.after(settings.timeout_seconds), Log(settings, lambda event: None)
        async with open_run(settings, deadline, log) as run:
            return await work(run)

    return asyncio.run(main())


@asynccontextmanager
async def leased(run: "Run") -> AsyncIterator[None]:
    await run.journal.read()
    if run.journal.is_new:
        raise Problem(f"{run.objects.store} holds no state yet. Check YOKEMAIL_STATE.")
    async with run.journal.leased() as ours:
        if not ours:
            raise Problem("A run is at work on the mailbox. Try again in a minute.")
        yield


def print_table(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """The last column is never cut or padded."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [min(36, max(map(len, column))) for column in zip(*cells, strict=True)]
    for *row, last in cells:
        fitted = (
            cell.ljust(width) if len(cell) <= width else cell[: width - 1] + "…"
            for cell, width in zip(row, widths, strict=False)
        )
        print(indent + "  ".join((*fitted, last)).rstrip())
