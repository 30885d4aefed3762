"""ALiBi and sinks in PyTorch, for logits [batches, heads, queries, keys]."""

import numpy as np
import torch


def alibi_slopes(heads, max_bias):
    """A geometric series for a power of two; further heads take every other term of the next."""

    def series(count):
        return np.geomspace(2 ** (-max_bias / count), 2**-max_bias, count)

    power = 1 << heads.bit_length() - 1
    slopes = np.concatenate([series(power), series(2 * power)[::2]])
    return torch.from_numpy(slopes[:heads, None, None])


def softmax_with_sinks(logits, sinks):
    """`sinks` may be None. A row that sees nothing has no weights."""
    sinks = torch.from_numpy(sinks.values if sinks else np.full(1, -np.inf))
    extended = torch.cat([logits, sinks[:, None, None].expand(*logits.shape[:-1], 1)], -1)
    return extended.softmax(-1)[..., :-1].where(~logits.isneginf(), 0)
