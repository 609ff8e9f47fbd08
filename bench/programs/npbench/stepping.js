// Time stepping.
import * as cl from "clarray";
import { rand } from "../inputs.js";
import { copy, IN, len, slice, times, zerosLike } from "../shorthand.js";

const plane = (n) =>
  cl.complex(
    cl
      .arange(n)
      .mul(3 / n)
      .sub(2.25),
    cl
      .arange(n)
      .add(0.3)
      .mul(2.5 / n)
      .sub(1.25)
      .get(":", null),
  );

/** Navier-Stokes with density 1, under a moving lid. */
function cavityFlow(u, v, p, steps, sweeps) {
  const h = 2 / (len(u) - 1);
  const dt = 0.1 / (len(u) - 1) ** 2;
  const nu = 0.1;
  const star = (a) => [a.get(IN, IN), a.get(IN, ":-2"), a.get(IN, "2:"), a.get(":-2", IN), a.get("2:", IN)];
  const slopes = (a) => [
    a
      .get(IN, "2:")
      .sub(a.get(IN, ":-2"))
      .div(2 * h),
    a
      .get("2:", IN)
      .sub(a.get(":-2", IN))
      .div(2 * h),
  ];
  for (let t = 0; t < steps; t++) {
    const b = zerosLike(u);
    const [ux, uy] = slopes(u);
    const [vx, vy] = slopes(v);
    b.set([IN, IN], ux.add(vy).div(dt).sub(ux.pow(2)).sub(uy.mul(vx).mul(2)).sub(vy.pow(2)));
    for (let q = 0; q < sweeps; q++) {
      const [, W, E, S, N] = star(copy(p));
      const around = E.add(W)
        .mul(h ** 2)
        .add(N.add(S).mul(h ** 2))
        .div(4 * h ** 2);
      p.set([IN, IN], around.sub(b.get(IN, IN).mul(h ** 2 / 4)));
      p.set([":", -1], p.get(":", -2));
      p.set([0], p.get(1));
      p.set([":", 0], p.get(":", 1));
      p.set([-1], 0);
    }
    const u0 = copy(u);
    const v0 = copy(v);
    const moved = (a, slope) => {
      const [C, W, E, S, N] = star(a);
      const spread = E.sub(C.mul(2))
        .add(W)
        .mul(dt / h ** 2)
        .add(
          N.sub(C.mul(2))
            .add(S)
            .mul(dt / h ** 2),
        );
      return C.sub(
        u0
          .get(IN, IN)
          .mul(dt / h)
          .mul(C.sub(W)),
      )
        .sub(
          v0
            .get(IN, IN)
            .mul(dt / h)
            .mul(C.sub(S)),
        )
        .sub(slope.mul(dt))
        .add(spread.mul(nu));
    };
    const [px, py] = slopes(p);
    u.set([IN, IN], moved(u0, px));
    v.set([IN, IN], moved(v0, py));
    for (const wall of [[0], [":", 0], [":", -1], [-1]]) for (const a of [u, v]) a.set(wall, 0);
    u.set([-1], 1);
  }
  return [u, v, p];
}

export const stepping = {
  jacobi_1d: {
    inputs: (t, n) => [rand(n), rand(n), t],
    run(A, B, steps) {
      for (let t = 0; t < steps; t++) {
        B.set([IN], A.get(":-2").add(A.get(IN)).add(A.get("2:")).mul(0.33333));
        A.set([IN], B.get(":-2").add(B.get(IN)).add(B.get("2:")).mul(0.33333));
      }
      return [A, B];
    },
  },

  cavity_flow: {
    inputs: (n, steps, sweeps) => [...times(3, () => rand(n, n).mul(1e-6)), steps, sweeps],
    run: cavityFlow,
  },

  nbody: {
    inputs: (n, t) => [rand(n, 3), rand(n, 3), rand(n, 1).mul(2 / n), t],
    run(pos, vel, mass, steps) {
      const dt = 0.01;
      const gaps = () =>
        times(3, (k) =>
          pos
            .get(":", slice(k, k + 1))
            .transpose()
            .sub(pos.get(":", slice(k, k + 1))),
        );
      const pull = () => {
        const [x, y, z] = gaps();
        const r2 = x.pow(2).add(y.pow(2)).add(z.pow(2)).add(0.01);
        const w = cl.where(r2.gt(0), r2.pow(-1.5), r2);
        return cl.concat(
          [x, y, z].map((d) => d.mul(w).matmul(mass)),
          { axis: 1 },
        );
      };
      const energy = () => {
        const [x, y, z] = gaps();
        const r = x.pow(2).add(y.pow(2)).add(z.pow(2)).sqrt();
        const potential = mass
          .mul(mass.transpose())
          .neg()
          .mul(cl.where(r.gt(0), cl.div(1, r), r));
        return [mass.mul(vel.pow(2)).sum().mul(0.5), potential.triu({ k: 1 }).sum()];
      };
      vel = vel.sub(mass.mul(vel).mean({ axis: 0 }).div(mass.mean()));
      let acc = pull();
      const log = [energy()];
      for (let t = 0; t < steps; t++) {
        vel = vel.add(acc.mul(dt / 2));
        pos = pos.add(vel.mul(dt));
        acc = pull();
        vel = vel.add(acc.mul(dt / 2));
        log.push(energy());
      }
      return times(2, (k) => cl.stack(log.map((both) => both[k])));
    },
  },

  mandelbrot1: {
    inputs: (n, t) => [plane(n), t],
    run(C, steps) {
      const Z = zerosLike(C);
      const count = cl.zeros(C.shape, { dtype: "int64" });
      for (let n = 0; n < steps; n++) {
        const live = Z.abs().lt(2);
        count.set([live], n);
        Z.set([live], Z.get(live).pow(2).add(C.get(live)));
      }
      count.set([count.eq(steps - 1)], 0);
      return [Z, count];
    },
  },

  mandelbrot2: {
    inputs: (n, t) => [plane(n), t],
    run(grid, steps) {
      const last = zerosLike(grid);
      const count = cl.zeros(grid.shape, { dtype: "int64" });
      const at = cl.arange(grid.size, { dtype: "int64" });
      let row = at.floorDiv(len(grid));
      let col = at.mod(len(grid));
      let C = grid.flatten();
      let Z = zerosLike(C);
      for (let n = 0; n < steps && Z.size; n++) {
        Z = Z.mul(Z).add(C);
        const gone = Z.abs().gt(2);
        const stay = gone.not();
        count.set([row.get(gone), col.get(gone)], n + 1);
        last.set([row.get(gone), col.get(gone)], Z.get(gone));
        [Z, row, col, C] = [Z, row, col, C].map((a) => a.get(stay));
      }
      return [last.transpose(), count.transpose()];
    },
  },
};
