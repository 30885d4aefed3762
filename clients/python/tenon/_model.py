import contextlib
import functools
import itertools
import json
import operator
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from ._context import Context, context_of
from ._native import Owned, TenonError, c_string, call, ffi, models, sized, text_of
from ._sampling import Sampling, create_sampler, until_stop

Message: TypeAlias = Mapping[str, Any]

# Ctrl-C is noticed between calls, so each is given only this much.
_TOKENS_AT_ONCE = 512


def _tokens_from(function: Any, *arguments: Any) -> list[int]:
    tokens, count = ffi.new("int32_t **"), ffi.new("uint64_t *")
    call(function, *arguments, tokens, count)
    listed: list[int] = ffi.unpack(tokens[0], count[0]) if count[0] else []
    models.tenon_tokens_free(tokens[0])
    return listed


def _as_object(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise TypeError(f"{value!r} has no form in JSON")
    return dict(value)


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=_as_object).encode()


class Model:
    """A language model in a GGUF file, or in the shards of which `path` is one.

    Several threads may use it at once. `context_length` is the most tokens in a prompt and its
    reply, or where a text to embed is cut; 0 is the model's own. `cache_type` is that of the keys
    and values.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        context: Context | None = None,
        *,
        context_length: int = 0,
        cache_type: str = "f16",
    ) -> None:
        devices = context_of(context)
        self._gguf = gguf = Owned(models, "gguf", c_string(path))
        self._model = Owned(models, "model", devices.pointer, gguf.pointer, needs=(devices, gguf))
        summary = models.tenon_model_describe(self._model.pointer)
        self._summary = ffi.new("tenon_model_summary *", summary[0])
        self._tokenizer = Owned(models, "tokenizer", gguf.pointer)
        self._cache_type = c_string(cache_type)
        self.architecture = text_of(self._summary.architecture)
        self.context_length: int = (
            context_length or self._summary.longest_text or self._summary.trained_context
        )
        # Those in use too, or the collector would take the sequence of an abandoned stream.
        self._sequences: list[Owned] = []
        self._idle = [self._create_sequence()]

    def tokenize(self, text: str, *, special: bool = False) -> list[int]:
        """As the model reads it. Only with `special` can the text spell a control token."""
        flags = models.TENON_TOKENIZE_BOS
        flags |= models.TENON_TOKENIZE_SPECIAL if special else 0
        flags |= models.TENON_TOKENIZE_SEPARATOR if self._summary.vector_length else 0
        data = text.encode()
        return _tokens_from(models.tenon_tokenize, self._tokenizer.pointer, data, len(data), flags)

    def generate(self, prompt: str | Sequence[int], **settings: Unpack[Sampling]) -> str:
        """The text that follows a prompt, which is taken as it is, with no chat template."""
        return "".join(self.generate_stream(prompt, **settings))

    def generate_stream(
        self, prompt: str | Sequence[int], **settings: Unpack[Sampling]
    ) -> Iterator[str]:
        """The same, a piece at a time."""
        if isinstance(prompt, bytes | bytearray):
            raise TypeError("the prompt is bytes; decode it")
        tokens = self.tokenize(prompt) if isinstance(prompt, str) else list(prompt)
        for token in tokens:
            if not 0 <= operator.index(token) < self._summary.token_count:
                raise ValueError(f"token {token} is not in the vocabulary")
        return self._reply(tokens, models.TENON_DETOKENIZE_CONTINUE, settings)

    def chat(
        self,
        messages: str | Sequence[Message],
        variables: Mapping[str, Any] | None = None,
        **settings: Unpack[Sampling],
    ) -> str:
        """The assistant's reply to messages in OpenAI's form, or to one text from the user.

        `variables` go to the chat template, such as "tools" and "enable_thinking". The start that
        a prompt shares with the one before is not computed again.
        """
        return "".join(self.chat_stream(messages, variables, **settings))

    def chat_stream(
        self,
        messages: str | Sequence[Message],
        variables: Mapping[str, Any] | None = None,
        **settings: Unpack[Sampling],
    ) -> Iterator[str]:
        """The same, a piece at a time."""
        if isinstance(messages, Mapping):
            raise TypeError("expected a list of messages, not one message")
        listed = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        if not listed:
            raise ValueError("there are no messages")
        texts = _json(list(listed)), _json(variables or {})
        tokens = _tokens_from(models.tenon_chat_tokenize_json, self._chat.pointer, *texts)
        return self._reply(tokens, 0, settings)

    def embed(self, texts: str | Iterable[str]) -> NDArray[np.float32]:
        """An encoder's vector for a text, or a row for each of several. Each has a length of 1."""
        if not self._summary.vector_length:
            raise TenonError(f"a {self.architecture} model is not an encoder", "unsupported")
        listed = [texts] if isinstance(texts, str) else list(texts)
        vectors = np.zeros((len(listed), self._summary.vector_length), np.float32)
        with self._sequence() as sequence:
            for start, group in self._grouped(listed):
                arrays = {
                    "tokens": ffi.new("int32_t[]", list(itertools.chain(*group))),
                    "lengths": ffi.new("uint32_t[]", [len(it) for it in group]),
                    "vectors": ffi.from_buffer("float[]", vectors[start:]),
                }
                request = sized("texts", count=len(group), **arrays)
                call(models.tenon_sequence_embed, sequence.pointer, request)
        return vectors.reshape(-1) if isinstance(texts, str) else vectors

    def _grouped(self, texts: list[str]) -> Iterator[tuple[int, list[list[int]]]]:
        """The tokens of about a batch of texts, with the place of the first."""
        group: list[list[int]] = []
        for place, text in enumerate(texts):
            tokens = self._cut(self.tokenize(text), place)
            if group and sum(map(len, group)) + len(tokens) > _TOKENS_AT_ONCE:
                yield place - len(group), group
                group = []
            group.append(tokens)
        if group:
            yield len(texts) - len(group), group

    def _cut(self, tokens: list[int], place: int) -> list[int]:
        """As sentence-transformers cuts a text, keeping its last mark."""
        most = self.context_length
        if len(tokens) <= most:
            return tokens
        warnings.warn(f"text {place} has {len(tokens)} tokens, and is cut to {most}")
        return tokens[: most - 1] + tokens[-1:]

    @functools.cached_property
    def _chat(self) -> Owned:
        tokenizer = self._tokenizer
        return Owned(models, "chat", self._gguf.pointer, tokenizer.pointer, needs=tokenizer)

    def _create_sequence(self) -> Owned:
        kind = self._cache_type
        config = sized(
            "sequence_config", context=self.context_length, key_type=kind, value_type=kind
        )
        sequence = Owned(models, "sequence", self._model.pointer, config, needs=self._model)
        if not self._summary.vector_length:
            drafts = sized("draft_config", flags=models.TENON_DRAFT_FROM_TEXT)
            call(models.tenon_sequence_draft, sequence.pointer, drafts)
        self._sequences.append(sequence)
        return sequence

    @contextlib.contextmanager
    def _sequence(self) -> Iterator[Owned]:
        """One that no other call is using."""
        call(models.tenon_gguf_check, self._gguf.pointer)
        try:
            sequence = self._idle.pop()
        except IndexError:
            sequence = self._create_sequence()
        try:
            yield sequence
        finally:
            self._idle.append(sequence)

    def _reply(self, prompt: list[int], flags: int, settings: Sampling) -> Iterator[str]:
        """Refuses bad arguments now, and not at the first piece."""
        if self._summary.vector_length:
            raise TenonError(f"a {self.architecture} model only embeds texts", "unsupported")
        if not prompt:
            raise ValueError("the prompt is empty")
        if len(prompt) > self.context_length:
            raise TenonError(
                f"the prompt has {len(prompt)} tokens, but the context holds {self.context_length}",
                "out_of_range",
            )
        # An embedding table may be padded with rows that are no token.
        known = models.tenon_tokenizer_describe(self._tokenizer.pointer).token_count
        sampler = create_sampler(settings, min(known, self._summary.token_count))
        tokens = itertools.islice(self._continue(prompt, sampler), settings.get("max_tokens"))
        pieces = self._spell(tokens, flags | models.TENON_DETOKENIZE_REASONING)
        return until_stop(pieces, settings.get("stop") or ())

    def _feed(self, sequence: Owned, tokens: list[int], logits: Any) -> None:
        for start in range(0, len(tokens), _TOKENS_AT_ONCE):
            some = ffi.new("int32_t[]", tokens[start : start + _TOKENS_AT_ONCE])
            feed = sized("feed", tokens=some, token_count=len(some))
            if start + len(some) == len(tokens):
                feed.logits, feed.logit_rows = logits, 1
            call(models.tenon_sequence_feed, sequence.pointer, feed)

    def _continue(self, prompt: list[int], sampler: Owned) -> Iterator[int]:
        logits, token = ffi.new("float[]", self._summary.token_count), ffi.new("int32_t *")
        with self._sequence() as sequence:
            held = models.tenon_sequence_tokens(sequence.pointer)
            most = min(models.tenon_sequence_length(sequence.pointer), len(prompt) - 1)
            shared = next((at for at in range(most) if held[at] != prompt[at]), most)
            call(models.tenon_sequence_rewind, sequence.pointer, shared)
            for earlier in prompt:
                models.tenon_sampler_accept(sampler.pointer, earlier)
            self._feed(sequence, prompt[shared:], logits)
            while True:
                call(models.tenon_sample, sampler.pointer, logits, token)
                if models.tenon_tokenizer_ends_turn(self._tokenizer.pointer, token[0]):
                    return
                yield token[0]
                if models.tenon_sequence_length(sequence.pointer) == self.context_length:
                    warnings.warn(f"the reply ends at a full context of {self.context_length}")
                    return
                models.tenon_sampler_accept(sampler.pointer, token[0])
                self._feed(sequence, [token[0]], logits)

    def _spell(self, tokens: Iterable[int], flags: int) -> Iterator[str]:
        stream = Owned(models, "detokenizer", self._tokenizer.pointer, flags, needs=self._tokenizer)
        text, count = ffi.new("char **"), ffi.new("uint64_t *")

        def piece() -> str:
            data: bytes = ffi.unpack(text[0], count[0]) if count[0] else b""
            return data.decode(errors="replace")

        for token in tokens:
            call(models.tenon_detokenizer_push, stream.pointer, token, text, count)
            yield piece()
        models.tenon_detokenizer_flush(stream.pointer, text, count)
        yield piece()
