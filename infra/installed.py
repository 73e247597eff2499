"""`make installed`: outside the checkout, a wheel and a git URL each answer a mail."""

import subprocess
import tempfile
from pathlib import Path

from emulator import expect
from package import ROOT, UV
from yokemail.sandbox.client import mail
from yokemail.sandbox.world import World


def main() -> None:
    with tempfile.TemporaryDirectory() as name, World() as world:
        folder = Path(name)
        subprocess.run([UV, "build", "-q", "--wheel", "-o", folder, ROOT], check=True)
        sources = {"a wheel": str(next(folder.glob("*.whl"))), "a git URL": f"git+file://{ROOT}"}
        for number, (what, source) in enumerate(sources.items(), 1):
            venv = folder / f"venv{number}"
            subprocess.run(
                [UV, "venv", "-q", "--python", ROOT / ".venv/bin/python", venv], check=True
            )
            subprocess.run([UV, "pip", "install", "-q", "-p", venv, source], check=True, cwd=folder)
            world.mailbox.deliver(mail())
            status, output = world.run("run", "--once", program=str(venv / "bin/yokemail"))
            answered = status == 0 and len(world.smtp.sent) == number
            expect(
                answered, f"from {what}, it answers (scripted model){'' if answered else output}"
            )


if __name__ == "__main__":
    main()
