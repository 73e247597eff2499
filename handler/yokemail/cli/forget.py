"""`yokemail forget ADDRESS`: remove one person's conversations and archive."""

from argparse import Namespace

from yokemail.cli.context import leased, settings_for, with_run
from yokemail.errors import Problem
from yokemail.gate.roles import OWNERS, person_of
from yokemail.mail.addresses import only_address
from yokemail.state.conversations import Shelf, shelf_of
from yokemail.steps.run import Run
from yokemail.steps.upkeep import sweep


def main(args: Namespace) -> int:
    if not (address := only_address(args.address)):
        raise Problem(f"{args.address!r} is not one address.")
    settings = settings_for(args)
    if person_of(address, settings) == OWNERS and not args.owners:
        raise Problem("All owners share one conversation. Add --owners to remove the whole of it.")
    with_run(settings, lambda run: _forget(run, address))
    print(f"Removed the conversations of {address}. docs/operating.md says what remains elsewhere.")
    return 0


async def _forget(run: Run, address: str) -> None:
    person = person_of(address, run.settings)
    async with leased(run):
        ledger, name = run.ledger, shelf_of(person)
        shelf = await run.objects.load(ledger.shelves.get(name, ""), Shelf)
        listed = [entry.sender for entry in (*ledger.held, *ledger.parked)]
        if shelf.people.pop(person, None):
            ledger.shelves[name] = await run.objects.add(shelf)
        elif address not in listed:
            raise Problem(f"Nothing is stored about {address}.")
        ledger.held = [entry for entry in ledger.held if entry.sender != address]
        ledger.parked = [entry for entry in ledger.parked if entry.sender != address]
        await sweep(run, at_once=True)  # earlier snapshots too
