"""Ollama's chat API. yoker's own backend sets no context size and hides a truncated answer."""

import base64
import json
import uuid
from typing import Any

import urllib3

from yokemail.agent.backends import LONGEST_ANSWER, Answer, Call, ToolCall, failure
from yokemail.errors import describe

URL = "http://127.0.0.1:11434"


def complete(call: Call) -> Answer:
    settings = call.settings
    body = {
        "model": call.model,
        "messages": [_message(message) for message in call.messages],
        "tools": call.tools,
        "stream": False,
        # Past its small default window, Ollama drops the start of the prompt in silence.
        "options": {"num_ctx": settings.context_tokens + 16_000, "num_predict": LONGEST_ANSWER},
    }
    try:
        response = urllib3.request(
            "POST",
            f"{settings.model_url or URL}/api/chat",
            json=body,
            headers={"Authorization": f"Bearer {settings.model_key}"} if settings.model_key else {},
            timeout=urllib3.Timeout(connect=min(5, call.timeout / 2), read=call.timeout),
            retries=False,
        )
        if response.status != 200:
            said = f"HTTP {response.status} {response.data[:300].decode(errors='replace')}"
            # It answers 500 when the model cannot see images.
            raise failure(call, 400 if "image" in said else response.status, said)
        answer = response.json()
        message = answer["message"]
    except (urllib3.exceptions.HTTPError, ValueError, KeyError) as error:
        raise failure(call, None, describe(error)) from None
    functions = [use["function"] for use in message.get("tool_calls") or ()]
    return Answer(
        text=message.get("content") or "",
        stop=answer.get("done_reason", ""),
        input_tokens=answer.get("prompt_eval_count", 0),
        output_tokens=answer.get("eval_count", 0),
        calls=[
            ToolCall(uuid.uuid4().hex, f["name"], json.dumps(f["arguments"])) for f in functions
        ],
        raw=message,
    )


def _message(message: dict[str, Any]) -> Any:
    converted = {"role": message["role"], "content": message["content"]}
    if "tool_calls" in message:
        converted["tool_calls"] = [{"function": use["function"]} for use in message["tool_calls"]]
    if "images" in message:
        converted["images"] = [base64.b64encode(image).decode() for image in message["images"]]
    if message["role"] == "tool":
        converted["tool_name"] = message["name"]
    return message.get("raw", converted)
