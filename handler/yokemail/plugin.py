"""What a yoker project gets by loading `yokemail`: one tool, and the agents/ folder."""

from typing import Annotated

from yoker.plugins import PluginManifest
from yoker.tools.annotations import Text

from yokemail.mail.render import to_html


def md_to_html(markdown: Annotated[str, Text("The Markdown to convert")]) -> str:
    """Convert Markdown to HTML that is safe to send in an email."""
    return to_html(markdown)


MANIFEST = PluginManifest(tools=[md_to_html], agents_dir="agents", skills_dir="")
