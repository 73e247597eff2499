"""A scripted model that speaks Bedrock Converse, Ollama and OpenAI. It understands nothing."""

import json
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from yokemail.sandbox import converse
from yokemail.sandbox.network import HttpAnswer, HttpRequest, Network


@dataclass(frozen=True)
class Use:
    """An answer that calls a tool."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    text: str = ""  # said beside it


class Truncated(str):
    """An answer that ran into the token limit."""


@dataclass(frozen=True)
class Asked:
    """A request, the same in every protocol."""

    body: bytes
    messages: list[tuple[str, str]]  # role (system, user, assistant or tool) and text
    tools: list[str]
    images: int
    at: float = field(default_factory=time.perf_counter)

    @property
    def system(self) -> str:
        return self.messages[0][1]

    @property
    def last(self) -> str:
        return self.messages[-1][1]

    @property
    def mail(self) -> str:
        return next(text for role, text in reversed(self.messages) if role == "user")

    @property
    def is_after_tool(self) -> bool:
        return self.messages[-1][0] == "tool"


Said = str | Use | int  # an int is an HTTP error
Line = Said | Callable[[Asked], Said]


class ScriptedModel:
    def __init__(self, network: Network) -> None:
        self.script: list[Line] = []  # one a request
        self.default: Line = "Noted."
        self.requests: list[Asked] = []
        self.port = network.serve_http(self._answer)

    def _answer(self, request: HttpRequest) -> HttpAnswer:
        sent, bedrock = json.loads(request.body), request.path.endswith("/converse")
        if bedrock and (broken := converse.broken_rule(sent)):
            return _json(400, {"message": broken}, "ValidationException")
        asked = Asked(request.body, *(converse.read(sent) if bedrock else _read_chat(sent)))
        self.requests.append(asked)
        line = self.script.pop(0) if self.script else self.default
        said = line(asked) if callable(line) else line
        if isinstance(said, int):
            kind = {400: "ValidationException", 403: "AccessDeniedException"}.get(said, "Error")
            return _json(said, {"message": "scripted failure", "error": "scripted failure"}, kind)
        text, tokens = said.text if isinstance(said, Use) else said, len(request.body) // 4
        uses = (
            [(f"id{uuid.uuid4().hex}", said.name, said.arguments)] if isinstance(said, Use) else []
        )
        if bedrock:
            return _json(
                200, converse.answer(sent, text, uses, isinstance(said, Truncated), tokens)
            )
        ollama = request.path == "/api/chat"
        calls = [
            {
                "id": id,
                "type": "function",
                "function": {"name": name, "arguments": given if ollama else json.dumps(given)},
            }
            for id, name, given in uses
        ]
        message = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
        stop = "length" if isinstance(said, Truncated) else "stop"
        if ollama:
            done = {"done": True, "done_reason": stop, "prompt_eval_count": tokens, "eval_count": 5}
            return _json(200, {"model": sent["model"], "message": message, **done})
        usage = {"prompt_tokens": tokens, "completion_tokens": 5}
        return _json(
            200, {"choices": [{"message": message, "finish_reason": stop}], "usage": usage}
        )


def _read_chat(sent: Any) -> tuple[list[tuple[str, str]], list[str], int]:
    messages, images = [], 0
    for message in sent["messages"]:
        content = message.get("content") or ""
        parts = [{"text": content}] if isinstance(content, str) else content
        images += len(message.get("images") or ()) + sum("image_url" in part for part in parts)
        messages.append((message["role"], "".join(part.get("text", "") for part in parts)))
    return messages, [tool["function"]["name"] for tool in sent.get("tools") or ()], images


def _json(status: int, body: Any, error: str = "") -> HttpAnswer:
    headers = {"Content-Type": "application/json"} | ({"x-amzn-ErrorType": error} if error else {})
    return status, headers, json.dumps(body).encode() + b"\n"
