"""`make invoke`: the built package answers mail under Lambda's runtime emulator."""

from emulator import emulated, expect, sample_event, this_machine
from package import sam_build
from yokemail.sandbox.client import mail
from yokemail.sandbox.model import Use
from yokemail.sandbox.world import World


def main() -> None:
    package = sam_build(this_machine())
    size = sum(path.stat().st_size for path in package.rglob("*") if path.is_file())
    print(f"{size / 1e6:.0f} MB. IMAP, SMTP and git are local, S3 is moto, the model is scripted.")
    strays = [p for p in package.rglob("*") if p.name.startswith((".env", "samconfig", "sandbox"))]
    expect(
        not [p for p in strays if "yokemail" in p.parts or p.parent == package],
        "it holds no stray file",
    )
    with World() as world:
        first = mail("My locker code is 4711.", "Locker")
        world.mailbox.deliver(first)
        world.model.script += [
            Use("write", {"path": "PERSONAL.md", "content": "Has a locker"}),
            "**Kept.**",
        ]
        with emulated(package, world.cold_environment()) as function:
            expect(function.invoke(sample_event())["sent"] == 1, "cold: one reply")
            reply = world.smtp.sent[0]
            expect(reply["In-Reply-To"] == first["Message-ID"], "it is in the thread")
            expect("<strong>Kept.</strong>" in reply.html, "it is rendered")
            expect(world.git.files() == {"PERSONAL.md": "Has a locker"}, "the note is pushed")
            expect(function.invoke(sample_event())["status"] == "idle", "warm: idle")
            world.mailbox.deliver(mail("Thanks.", "Warm"))
            expect(function.invoke(sample_event())["sent"] == 1, "warm: one reply")
            expect('"event":"turn.completed"' in function.log.read_text(), "the log is JSON")

        world.mailbox.deliver(mail("What was the code?", "Again"))
        with emulated(package, world.cold_environment()) as function:
            expect(function.invoke(sample_event())["sent"] == 1, "cold, empty disk: one reply")
            asked = world.model.requests[-1]
            expect(b"4711" in asked.body and "Has a locker" in asked.system, "it remembers")
        expect(len(world.mailbox.folder("Archive")) == 3, "all three are archived")


if __name__ == "__main__":
    main()
