"""Which tools a turn is offered. Its role decides, and nothing in the workspace can add one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from yoker.tools.schema import ToolResult, ToolSpec, build_tool_spec

from yokemail.agent.definitions import Skill
from yokemail.agent.desk import Desk
from yokemail.agent.tools.delegation import Delegation, plugin_tools
from yokemail.agent.tools.files import FileTools
from yokemail.agent.tools.mail import MailTools
from yokemail.agent.tools.memory import MemoryTools
from yokemail.agent.tools.reminders import ReminderTools
from yokemail.agent.tools.web import WebTools
from yokemail.errors import Problem, describe
from yokemail.gate.roles import Role
from yokemail.mail.charsets import well_formed

LONGEST_RESULT = 20_000
Tool = Callable[..., Any]


def offered(desk: Desk, skills: dict[str, Skill], only: set[str] | None) -> list[ToolSpec]:
    """A tool that cannot work in this set-up is left out."""
    settings, request = desk.settings, desk.request
    files, memory, helpers = FileTools(desk), MemoryTools(desk), Delegation(desk, skills)
    tools: list[Tool] = [files.read, files.list, files.search, memory.recall]
    plugins: list[ToolSpec] = []
    if request.role is Role.OWNER:
        earlier = [] if request.is_reminder else desk.memory.conversation.snapshot.exchanges
        given = {*request.urls, *(url for exchange in earlier for url in exchange.urls)}
        web = WebTools(settings, given, desk.receipt, request.texts)
        mail, time = MailTools(desk), ReminderTools(desk)
        tools += [files.write, files.update, memory.git, mail.attach, time.remind, time.reminders]
        tools += [web.webfetch, helpers.agent]
        tools += [web.websearch] * bool(settings.search_key)
        tools += [mail.send_email] * bool(settings.may_email)
        tools += [helpers.skill] * bool(skills)
        plugins = list(plugin_tools(settings.plugins))
    specs = [
        spec for spec in (*map(_spec, tools), *plugins) if only is None or spec.simple_name in only
    ]
    helpers.parents_tools = [_guarded(desk, spec) for spec in specs]
    return helpers.parents_tools


def _spec(tool: Tool) -> ToolSpec:
    spec = build_tool_spec(tool)
    spec.schema["function"]["description"] = " ".join((tool.__doc__ or "").split())
    return spec


def _guarded(desk: Desk, spec: ToolSpec) -> ToolSpec:
    """Every result is bounded and holds no secret, and an outage in a tool ends the turn."""
    tool = spec.execute
    assert tool

    @wraps(tool)
    async def execute(*args: Any, **kwargs: Any) -> ToolResult:
        try:
            if inspect.iscoroutinefunction(tool):
                result = await tool(*args, **kwargs)
            else:  # yoker would run it on the event loop, past any deadline
                result = await desk.deadline.call(lambda: tool(*args, **kwargs), 60)
        except Exception as error:
            if isinstance(error, Problem):
                desk.model.failure = error
            return ToolResult(False, error=desk.settings.redact(well_formed(describe(error))))
        if isinstance(result, ToolResult):
            result = result.result if result.success else f"Error: {result.error}"
        text = desk.settings.redact(well_formed(str(result)))
        return ToolResult(True, text[:LONGEST_RESULT] + "\n[cut]" * (len(text) > LONGEST_RESULT))

    spec.execute = execute
    spec.schema["function"]["parameters"]["properties"].pop("post_filter", None)  # 500 bytes each
    return spec
