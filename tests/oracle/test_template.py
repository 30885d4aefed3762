"""Chat templates, against jinja2 as transformers sets it up."""

import json
from pathlib import Path

import pytest
from jinja_oracle import CONVERSATIONS, TOKENS, by_jinja, by_tenon

MODELS = Path(__file__).parent.parent / "models"
CONSTRUCTS = json.loads((MODELS / "templates.json").read_text(encoding="utf-8"))
WITH_TOOLS = """\
{%- macro describe(schema) -%}
  {%- for name, field in schema.properties | dictsort %}
    {{ name }}{{ '?' if name not in schema.required }}: {{ field.enum | default(field.type) }}
  {%- endfor %}
{%- endmacro -%}
{{ bos_token }}
{% if tools %}
<|system|>{% for tool in tools | map(attribute='function') %}
{{ tool.name }} ({{ tool.description }}){{ describe(tool.parameters) }}
{% endfor %}
{% endif %}
{% set state = namespace(question=-1) %}
{% for m in messages if m.role == 'user' %}{% set state.question = loop.index %}{% endfor %}
{% for m in messages %}
  {% set text = m.content if m.content is string else m.content | map(attribute='text') | join %}
<|{{ m.role }}|>{{ text.split('</think>')[-1].lstrip('\\n') }}
  {% if m.reasoning_content and loop.last %}<think>{{ m.reasoning_content }}</think>{% endif %}
  {% for call in m.tool_calls %}
<call {{ call.id[-3:] }}>{{ call.function.arguments | tojson }}{{ call.function.arguments }}
  {% endfor %}
{{ eos_token }}
{% endfor %}
{% if add_generation_prompt %}<|assistant|>{{ state.question }}
  {%- if enable_thinking is not defined %}<think></think>{% endif %}
{% endif %}
"""


@pytest.mark.parametrize(("source", "text"), CONSTRUCTS["cases"])
def test_the_unit_tests_expect_what_jinja_gives(source, text):
    assert by_jinja(source, CONSTRUCTS["messages"], {}) == text


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_prompt_prints_what_jinja_gives(name, tmp_path):
    messages, options = CONVERSATIONS[name]
    path = tmp_path / "template.jinja"
    path.write_text(WITH_TOOLS)
    wanted = by_jinja(WITH_TOOLS, messages, TOKENS | options)
    assert wanted
    assert by_tenon(path, messages, TOKENS | options) == (wanted, "")
