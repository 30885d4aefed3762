"""How a reply's tokens are chosen, and where its text ends."""

import numbers
import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import TypedDict

from ._native import Owned, models, sized


class Sampling(TypedDict, total=False):
    """The keywords of `generate` and `chat`. The defaults are those of `tenon run`."""

    max_tokens: int | None  # None goes on until the model ends its text
    stop: str | Sequence[str] | None  # the text ends before the first of these
    temperature: float  # 0 always takes the likeliest token
    top_k: int
    top_p: float
    min_p: float
    seed: int | None  # None is a random one
    repeat_penalty: float
    presence_penalty: float
    frequency_penalty: float
    penalty_window: int


_DEFAULTS = {"temperature": 0.8, "top_k": 40, "top_p": 0.95, "min_p": 0.05, "penalty_window": 64}


def create_sampler(settings: Sampling, token_count: int) -> Owned:
    if unknown := sorted(settings.keys() - Sampling.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    limit, seed = settings.get("max_tokens"), settings.get("seed")
    if limit is not None and not (isinstance(limit, numbers.Integral) and limit >= 0):
        raise ValueError(f"max_tokens is a count, or None for no limit, not {limit!r}")
    fields = {key: it for key, it in settings.items() if key not in ("max_tokens", "stop", "seed")}
    config = sized(
        "sampler_config",
        flags=models.TENON_SAMPLER_TEMPERATURE_LAST,
        seed=secrets.randbits(64) if seed is None else seed,
        **(_DEFAULTS | fields),
    )
    if config.top_p == 0:  # the likeliest token alone reaches it
        config.top_k = 1
    return Owned(models, "sampler", config, token_count)


def until_stop(pieces: Iterable[str], stop: str | Sequence[str]) -> Iterator[str]:
    """Holds back text while it may be the start of a stop string. No piece is empty."""
    stops = [it for it in ([stop] if isinstance(stop, str) else stop) if it]
    held = ""
    for piece in pieces:
        held += piece
        if ends := [held.index(it) for it in stops if it in held]:
            held = held[: min(ends)]
            break
        starts = (at for at in range(len(held)) if any(it.startswith(held[at:]) for it in stops))
        if free := next(starts, len(held)):
            yield held[:free]
            held = held[free:]
    if held:
        yield held
