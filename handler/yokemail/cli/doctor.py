"""`yokemail doctor`, here or inside a deployed function."""

import json
from argparse import Namespace

from yokemail.cli.context import print_table, settings_for
from yokemail.cli.stack import Stack
from yokemail.doctor import examine_set_up


def main(args: Namespace) -> int:
    if args.stack:
        findings = Stack.named(args).invoke({"command": "doctor"})["checks"]
    else:
        findings = examine_set_up(lambda: settings_for(args))
    if args.json:
        print(json.dumps(findings))
    else:
        print_table([("✓" if f["ok"] else "✗", f["check"], f["detail"]) for f in findings])
    return 0 if all(finding["ok"] for finding in findings) else 1
