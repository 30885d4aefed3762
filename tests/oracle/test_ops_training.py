"""The loss, its gradient and the optimizers, against PyTorch and its autograd."""

import numpy as np
import pytest
import torch
from graphs import FLOATS, assert_close, noise, stored
from torch.nn import functional

pytestmark = pytest.mark.parametrize("kind", FLOATS)

RATE, DECAY, BETAS, EPSILON = 2.0**-4, 2.0**-3, (0.875, 1 - 2.0**-8), 2.0**-10
# A few roundings to f32 of terms that are about 1, and may cancel.
INTERMEDIATES = 8 * 2.0**-24


def labels_of(style, shape):
    scores = torch.from_numpy(noise(shape, seed=1).values)
    if style == "one-hot":
        return functional.one_hot(scores.argmax(-1), shape[-1])
    return (
        scores.softmax(-1) if style == "soft" else scores.softmax(-1) * scores[..., :1].cos().abs()
    )


@pytest.mark.parametrize("style", ["one-hot", "soft", "unnormalised"])
@pytest.mark.parametrize("shape", [(2, 3, 4, 37), (1, 1), (0, 5)])
def test_cross_entropy_and_its_gradient(graphs, kind, style, shape):
    logits, labels = noise(shape, kind, scale=30), stored(labels_of(style, shape), kind)
    x = torch.tensor(logits.values, requires_grad=True)
    loss = functional.cross_entropy(x.flatten(0, -2), torch.tensor(labels.values).flatten(0, -2))
    assert_close(graphs.build("cross_entropy", logits, labels), loss.item(), roundings=8)
    loss.backward()
    error = INTERMEDIATES / max(np.prod(shape[:-1]), 1)
    for grad, factor in [(None, 1), (np.float32([-0.5]), -0.5)]:
        got = graphs.build("cross_entropy_back", grad, logits, labels)
        assert_close(got, factor * x.grad, absolute=error)


def test_a_masked_class_costs_nothing(graphs, kind):
    logits, labels = stored([[1, -np.inf, 3]], kind), stored([[1, 0, 0]], kind)
    x = torch.tensor(logits.values, requires_grad=True)
    loss = functional.cross_entropy(x, torch.tensor([0]))
    loss.backward()
    assert_close(graphs.build("cross_entropy", logits, labels), loss.item())
    got = graphs.build("cross_entropy_back", None, logits, labels)
    assert_close(got, x.grad, absolute=INTERMEDIATES)


@pytest.mark.parametrize("shape", [(2, 3, 33), (0, 4)])
def test_sgd(graphs, kind, shape):
    weights, grad = noise(shape, kind), noise(shape, kind, seed=1)
    parameter = torch.tensor(weights.values)
    parameter.grad = torch.tensor(grad.values)
    torch.optim.SGD([parameter], RATE, weight_decay=DECAY).step()
    with graphs.graph() as graph:
        updated = graph.tensor(weights)
        graph.build("sgd_step", updated, grad, np.float32([RATE, DECAY]))
        assert_close(graph.run(updated)[0], parameter, absolute=RATE * INTERMEDIATES)


@pytest.mark.parametrize("shape", [(2, 3, 33), (0, 4)])
@pytest.mark.parametrize("size", [1, 1e-4, 1e3, 0])  # the squares of some are outside f16
def test_adamw(graphs, kind, shape, size):
    state = [noise((1,) * (4 - len(shape)) + shape, kind), np.zeros(shape), np.zeros(shape)]
    parameter = torch.tensor(state[0].values)
    optimizer = torch.optim.AdamW([parameter], RATE, BETAS, EPSILON, DECAY)
    for step in range(1, 5):
        grad = noise(parameter.shape, kind, seed=step, scale=size)
        parameter.copy_(torch.tensor(state[0].values))  # as rounded to their type
        parameter.grad = torch.tensor(grad.values)
        optimizer.step()
        corrections = [1 / (1 - beta**step) for beta in BETAS]
        settings = np.float32([RATE, *BETAS, EPSILON, DECAY, *corrections])
        with graphs.graph() as graph:
            weights, mean, mean_square = map(graph.tensor, state)
            graph.build("adamw_step", weights, grad, mean, mean_square, settings)
            state = graph.run(weights, mean, mean_square)
        averages = optimizer.state[parameter]
        assert_close(state[0], parameter, absolute=RATE * INTERMEDIATES)
        assert_close(state[1], averages["exp_avg"], absolute=size * INTERMEDIATES)
        assert_close(state[2], averages["exp_avg_sq"], roundings=3 * step)
