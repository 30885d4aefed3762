"""jinja2 as transformers sets it up, and `tenon prompt`, on the same conversations."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from transformers.utils.chat_template_utils import _compile_jinja_template

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "get_weather",
            "description": "Tells the day's weather <anywhere>.",
            "parameters": {
                "type": "object",
                "properties": {
                    "city": {"type": "string", "description": "Such as Zürich"},
                    "unit": {"type": "string", "enum": ["C", "F"], "description": "Of heat"},
                    "days": {"type": "array", "items": {"type": "integer"}, "description": "Ahead"},
                },
                "required": ["city"],
            },
        },
    }
]
USER = {"role": "user", "content": " Is it 2.5° colder in 東京 than \"here\"?\n"}
SYSTEM = {"role": "system", "content": "Answer briefly.\n\nDon't guess."}


def tool_turns(arguments):
    function = {"name": "get_weather", "arguments": arguments}
    call = {"id": "call00001", "type": "function", "function": function}
    result = {"role": "tool", "tool_call_id": "call00001", "name": "get_weather"}
    return [
        USER,
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {**result, "content": '{"degrees": -1.5}'},
    ]


ARGUMENTS = {"city": "Tōkyō", "days": [0, 1], "exact": True, "scale": 1e-7, "more": {"a": None}}
TURNS = [
    USER,
    {"role": "assistant", "content": "<think>\nCompare.\n</think>\n\nYes."},
    {"role": "user", "content": "Why?"},
    {"role": "assistant", "reasoning_content": "It is winter.", "content": "The season."},
    {"role": "user", "content": "Thanks, Dr. Smith owes $12 on 3/4/2021."},
]
CONVERSATIONS = {
    "plain": ([USER], {}),
    "system": ([SYSTEM, USER], {}),
    "reasoning": ([SYSTEM, *TURNS], {}),
    "thinking on": (TURNS, {"enable_thinking": True, "thinking": True}),
    "thinking off": (TURNS[:4], {"enable_thinking": False, "add_generation_prompt": False}),
    "parts": ([{"role": "user", "content": [{"type": "text", "text": "One part."}]}], {}),
    "tool call": (tool_turns(ARGUMENTS), {"tools": TOOLS}),
    "tool call as text": ([SYSTEM, *tool_turns(json.dumps(ARGUMENTS))], {"tools": TOOLS}),
}
TOKENS = {"bos_token": "<s>", "eos_token": "</s>"}


def by_jinja(source: str, messages, options) -> str | None:
    """None if it raises, both with the variables that transformers leaves None and without them."""
    for unset in ({"tools": None, "documents": None}, {}):
        variables = {"messages": messages, "add_generation_prompt": True, **unset, **options}
        with contextlib.suppress(Exception):
            return _compile_jinja_template(source).render(**variables)
    return None


def by_tenon(template: Path, messages, options) -> tuple[str | None, str]:
    """The text, or None if the command fails; and its message."""
    flags = ["--chat-template-file", template, "--chat-template-kwargs", json.dumps(options)]
    command = [os.environ["TENON"], "prompt", "--messages", "-", *flags]
    given = json.dumps(messages).encode()
    done = subprocess.run(command, input=given, capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return None if done.returncode else done.stdout.decode(), done.stderr.decode()
