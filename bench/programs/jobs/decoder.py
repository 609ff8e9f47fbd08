"""A transformer that writes a token at a time, greedily, while its cache of keys and values grows."""

import math

from inputs import ints, weights
from library import xp
from registry import PLAIN, program

PROMPT = 8
LAST = dict(axis=-1, keepdims=True)


def normalise(x):
    return (x - x.mean(**LAST)) / xp.sqrt(x.var(**LAST) + 1e-5)


def gelu(x):
    return 0.5 * x * (xp.tanh(0.7978846 * (x + x * x * x * 0.044715)) + 1)


def softmax(x):
    e = xp.exp(x - x.max(**LAST))
    return e / e.sum(**LAST)


def attend(x, projection, heads, cache):
    rows, width = x.shape
    q, k, v = (x @ projection).reshape(rows, 3, heads, -1).transpose(1, 2, 0, 3)
    if cache:
        k, v = xp.concatenate([cache["keys"], k], axis=1), xp.concatenate([cache["values"], v], axis=1)
    cache.update(keys=k, values=v)
    scores = q @ k.transpose(0, 2, 1) / math.sqrt(width / heads)
    if rows > 1:  # only the prompt has rows that must not see later ones
        scores = scores + xp.triu(xp.full((rows, rows), -1e9, dtype=xp.float32), 1)
    return (softmax(scores) @ v).transpose(1, 0, 2).reshape(rows, width)


def inputs(layers, width, heads, words, count):
    shapes = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)] * layers
    return [
        ints(words, PROMPT),
        count,
        heads,
        weights(words, width) * math.sqrt(words),
        weights(PROMPT + count, width) * math.sqrt(PROMPT + count),
        weights(width, words),
        *(weights(*shape) for shape in shapes),
    ]


@program(PLAIN, (2, 8, 2, 20, 4), (4, 256, 4, 2000, 96), (6, 768, 12, 32000, 32), inputs)
def decoder(prompt, count, heads, embedding, positions, output, *matrices):
    caches = [{} for _ in matrices[::4]]
    text, seen = prompt.tolist(), 0
    for _ in range(count):
        x = embedding[xp.array(text[seen:])] + positions[seen : len(text)]
        seen = len(text)
        for layer, cache in enumerate(caches):
            projection, merge, up, down = matrices[4 * layer : 4 * layer + 4]
            x = x + attend(normalise(x), projection, heads, cache) @ merge
            x = x + gelu(normalise(x) @ up) @ down
        logits = normalise(x[-1]) @ output
        text.append(logits.argmax().item())
    return logits, xp.array(text)
