"""Hamiltonian Monte Carlo for the weights of a logistic regression, with a standard normal prior."""

import math

from inputs import normal, rand
from library import xp
from registry import PLAIN, program

LEAPS = 10


def sigmoid(z):
    return 1 / (xp.exp(-z) + 1)


def inputs(rows, features, draws):
    X = normal(rows, features)
    chance = sigmoid(X @ normal(features) / math.sqrt(features))
    return [X, (rand(rows) < chance).astype(xp.float64), normal(draws, features), rand(draws)]


@program(PLAIN, (30, 3, 4), (2000, 25, 150), (200000, 64, 50), inputs)
def hamiltonian(X, y, momenta, uniforms):
    rows, features = X.shape
    step = 1.2 / math.sqrt(rows)

    def gradient(w):
        return X.T @ (sigmoid(X @ w) - y) + w

    def potential(w):
        z = X @ w
        return (xp.log1p(xp.exp(z)) - y * z).sum() + w @ w / 2

    chain, w = xp.zeros(momenta.shape), xp.zeros(features)
    energy, accepted = potential(w), 0
    for i in range(len(uniforms)):
        start, q = momenta[i], w
        p = start - step / 2 * gradient(q)
        for leap in range(1, LEAPS + 1):
            q = q + step * p
            p = p - (step if leap < LEAPS else step / 2) * gradient(q)
        proposed = potential(q)
        gain = energy - proposed + (start @ start - p @ p) / 2
        if xp.log(uniforms[i]) < gain:
            w, energy = q, proposed
            accepted += 1
        chain[i] = w
    return chain, xp.array([accepted])
