"""The `yokemail` command. Each command is a module, imported only when it runs."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from yokemail.errors import Problem


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser("yokemail", description="An AI assistant with an email address.")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    command("demo", "play a short story on local servers")
    run = command("run", "answer mail from this machine")
    run.add_argument("--once", action="store_true", help="one tick, then exit")
    check = command("check", "show what the gate would do with each unseen mail, or with a file")
    check.add_argument("file", nargs="?", metavar="FILE.eml", help="explain this one, rule by rule")
    check.add_argument("--release", action="store_true", help="have gated mail judged again")
    check.add_argument("--json", action="store_true")
    return root


def main(arguments: Sequence[str] | None = None) -> int:
    args = parser().parse_args(arguments)
    try:
        return int(importlib.import_module(f"yokemail.cli.{args.command}").main(args))
    except Problem as problem:
        print(f"yokemail: {problem}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
