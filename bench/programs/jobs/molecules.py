"""Molecular dynamics: Lennard-Jones atoms in a periodic box, by velocity Verlet with a thermostat."""

import math

from inputs import normal, rand
from library import xp
from registry import PLAIN, program

DT, SPACING, CUTOFF, TEMPERATURE = 0.004, 1.1, 2.5, 1


def interact(pos, box):
    gaps = pos[:, None] - pos[None]
    gaps -= box * xp.rint(gaps / box)
    r2 = (gaps**2).sum(axis=2)
    near = (r2 > 0) & (r2 < CUTOFF**2)
    inverse2 = 1 / xp.where(near, r2, math.inf)
    inverse6 = inverse2 * inverse2 * inverse2
    strength = (48 * inverse6 - 24) * inverse6 * inverse2
    return (strength[..., None] * gaps).sum(axis=1), 2 * ((inverse6 - 1) * inverse6).sum()


def inputs(side, steps):
    i = xp.arange(side**3)
    lattice = xp.stack([i // side**2, i // side % side, i % side], axis=1)
    return [(lattice + 0.1 * rand(side**3, 3)) * SPACING, normal(side**3, 3), side * SPACING, steps]


@program(PLAIN, (3, 12), (6, 50), (12, 30), inputs)
def molecules(pos, vel, box, steps):
    energies = []
    force, potential = interact(pos, box)
    for t in range(steps):
        vel = vel + DT / 2 * force
        pos = (pos + DT * vel) % box
        force, potential = interact(pos, box)
        vel = vel + DT / 2 * force
        if t % 10 == 0:
            kinetic = (vel**2).sum().item() / 2
            energies.append([kinetic, potential.item()])
            vel = vel * math.sqrt(TEMPERATURE * vel.size / (2 * kinetic))
    return pos, vel, xp.array(energies)
