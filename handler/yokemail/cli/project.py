"""The two files that describe one address: its `.env`, and its SAM parameters."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from yokemail.errors import Problem
from yokemail.sources import read_env_file

# Settings that the template takes as parameters. All others travel in the secret.
PARAMETERS = {
    "EMAIL_USERNAME": "EmailUsername",
    "EMAIL_IMAP_HOST": "EmailImapHost",
    "EMAIL_SMTP_HOST": "EmailSmtpHost",
    "YOKEMAIL_OWNERS": "Owners",
    "YOKEMAIL_TIMEZONE": "Timezone",
    "YOKEMAIL_MODEL": "Model",
    "YOKEMAIL_GIT_URL": "GitUrl",
    "YOKEMAIL_TIMEOUT_SECONDS": "TimeoutSeconds",
    "YOKEMAIL_EVENT_BUS": "EventBus",
    "YOKEMAIL_ALARM_EMAIL": "AlarmEmail",
}


@dataclass(frozen=True)
class Project:
    name: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9-]{0,40}", self.name):
            raise Problem("--name takes letters, digits and hyphens.")

    @property
    def env_file(self) -> Path:
        return Path(f".env.{self.name}" if self.name else ".env")

    @property
    def sam_file(self) -> Path:
        return Path(f"samconfig.{self.name}.toml" if self.name else "samconfig.toml")

    def sam_options(self) -> dict[str, str]:
        """As we or `sam deploy --guided` left them."""
        if not self.sam_file.exists():
            return {}
        try:
            sections = tomllib.loads(self.sam_file.read_text("utf-8-sig")).get("default", {})
        except ValueError as error:
            raise Problem(f"{self.sam_file} is not valid TOML: {error}") from None
        return {
            k: v
            for s in ("global", "deploy")
            for k, v in sections.get(s, {}).get("parameters", {}).items()
        }

    @property
    def stack_name(self) -> str:
        return self.sam_options().get("stack_name") or f"yokemail-{self.name}".rstrip("-")

    def use_aws_settings(self) -> None:
        """So that we look where `sam deploy` went."""
        options, in_file = self.sam_options(), read_env_file(self.env_file)
        for variable, option in (("AWS_REGION", "region"), ("AWS_PROFILE", "profile")):
            if value := in_file.get(variable) or options.get(option):
                os.environ.setdefault(variable, value)

    def update_env(self, values: Mapping[str, str]) -> None:
        """Other lines stay as they are."""
        from dotenv.parser import parse_stream

        self.env_file.touch(0o600)
        self.env_file.chmod(0o600)
        with self.env_file.open(encoding="utf-8-sig") as file:
            lines = [
                b.original.string for b in parse_stream(file) if (b.key or "").upper() not in values
            ]
        text = "".join(lines).rstrip() + "\n" * bool(lines)
        for name, value in values.items():
            text += "{}='{}'\n".format(name, re.sub(r"(['\\])", r"\\\1", value))
        self.env_file.write_text(text, "utf-8")

    def write_sam_file(self, texts: Mapping[str, str]) -> None:
        """From checked settings. It holds no secret."""
        from yokemail.settings import FIELDS, parse_settings

        settings, overrides = parse_settings(texts), []
        for name, parameter in PARAMETERS.items():
            value = getattr(settings, FIELDS[name].name)
            overrides.append(
                f'{parameter}="{",".join(value) if isinstance(value, tuple) else value}"'
            )
        options = {
            "stack_name": self.stack_name,
            "capabilities": "CAPABILITY_IAM",
            "resolve_s3": True,
        }
        options |= {**self.sam_options(), "parameter_overrides": overrides}
        if "s3_bucket" in options:
            del options["resolve_s3"]
        lines = [f"{name} = {json.dumps(value)}" for name, value in options.items()]
        head = f"# The parameters come from {self.env_file}.\nversion = 0.1\n"
        head += "\n[default.deploy.parameters]"
        self.sam_file.write_text("\n".join((head, *lines, "")))

    def keep_out_of_git(self) -> None:
        path = Path(".gitignore")
        lines = path.read_text().splitlines() if path.exists() else []
        if missing := [line for line in (".env", ".env.*", "samconfig.*") if line not in lines]:
            path.write_text("\n".join((*lines, *missing, "")))
