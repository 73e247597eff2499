"""The Lambda entry point."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from yokemail.errors import SettingsError
from yokemail.events import to_json
from yokemail.settings import Settings
from yokemail.sources import load_settings
from yokemail.tick import tick

MARGIN = 1.0  # seconds, so that the run ends by its own deadline and not by Lambda's


def handler(event: Any, context: Any) -> Any:
    _clear_leftovers()
    seconds = context.get_remaining_time_in_millis() / 1000 - MARGIN if context else None
    return tick(_settings, to_json, seconds)


def _settings() -> Settings:
    settings = load_settings()
    if "AWS_LAMBDA_FUNCTION_NAME" in os.environ and not settings.state.startswith("s3://"):
        raise SettingsError(
            "Set YOKEMAIL_STATE to s3://bucket/prefix. A folder would vanish with the function's "
            "disk. With `sam local invoke`, use the deployed stack's StateUrl output."
        )
    return settings


@cache
def _clear_leftovers() -> None:
    """Lambda keeps /tmp when it kills a run, and only we use it."""
    if os.environ.get("AWS_EXECUTION_ENV", "").startswith("AWS_Lambda_"):
        for folder in Path(tempfile.gettempdir()).glob("yokemail-*"):
            shutil.rmtree(folder, ignore_errors=True)
