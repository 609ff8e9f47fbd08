// Molecular dynamics: Lennard-Jones atoms in a periodic box, by velocity Verlet with a thermostat.
import * as cl from "clarray";
import { normal, rand } from "../inputs.js";

const [DT, SPACING, CUTOFF, TEMPERATURE] = [0.004, 1.1, 2.5, 1];

/** The force on each atom, and the potential energy, from the nearest image of every other atom. */
function interact(pos, box) {
  let gaps = pos.get(":", null).sub(pos.get(null));
  gaps = gaps.sub(gaps.div(box).round().mul(box));
  const r2 = gaps.pow(2).sum({ axis: 2 });
  const near = r2.gt(0).and(r2.lt(CUTOFF ** 2));
  const inverse2 = cl.div(1, cl.where(near, r2, Infinity));
  const inverse6 = inverse2.mul(inverse2).mul(inverse2);
  const strength = inverse6.mul(48).sub(24).mul(inverse6).mul(inverse2);
  return [strength.get("...", null).mul(gaps).sum({ axis: 1 }), inverse6.sub(1).mul(inverse6).sum().mul(2)];
}

export const molecules = {
  inputs(side, steps) {
    const i = cl.arange(side ** 3);
    const lattice = cl.stack([i.floorDiv(side ** 2), i.floorDiv(side).mod(side), i.mod(side)], { axis: 1 });
    return [lattice.add(rand(side ** 3, 3).mul(0.1)).mul(SPACING), normal(side ** 3, 3), side * SPACING, steps];
  },
  run(pos, vel, box, steps) {
    const energies = [];
    let [force, potential] = interact(pos, box);
    for (let t = 0; t < steps; t++) {
      vel = vel.add(force.mul(DT / 2));
      pos = pos.add(vel.mul(DT)).mod(box);
      [force, potential] = interact(pos, box);
      vel = vel.add(force.mul(DT / 2));
      if (t % 10 === 0) {
        const kinetic = vel.pow(2).sum().item() / 2;
        energies.push([kinetic, potential.item()]);
        vel = vel.mul(Math.sqrt((TEMPERATURE * vel.size) / (2 * kinetic)));
      }
    }
    return [pos, vel, cl.array(energies)];
  },
};
