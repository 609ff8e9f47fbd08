// Small matrices are done as one node: one instruction on the tape, or one launch in a plan, with the same bits.
import { describe, expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE, fusingAll, launched, withGpuSchedule } from "../support/common.js";
import { bothTiers, embedded, onDevices, openclDevices } from "../support/devices.js";
import { adjoint, definite, errorOf, productError, randomArray } from "../support/matrices.js";

const { linalg } = cl;
/** In epsilons. */
const TOLERANCE = 40;

const bitsOf = (a) => Buffer.from(cl.gatherSync(a).data.buffer).toString("hex");

function resultsOn(device, shape, dtype) {
  const inputs = [randomArray(shape, dtype), definite(shape, dtype), randomArray([shape.at(-1), 5], dtype)];
  const [a, spd, b] = inputs.map((each) => cl.array(cl.gatherSync(each), { device }));
  const results = [linalg.solve(a, b), linalg.inv(adjoint(a)), linalg.det(a), linalg.cholesky(spd)];
  results.push(linalg.solve(a, b.get(":", 0)), ...Object.values(linalg.qr(b)), linalg.qr(b.get(":", ":1")).q);
  if (shape.at(-1) <= 8) results.push(...Object.values(linalg.eigh(spd)), linalg.svd(a).s);
  cl.submit(...results);
  return results.map(bitsOf);
}

// One for each kind of kernel: written out, of a fixed size, and of any size.
const CASES = [
  [[3, 3], "float64"],
  [[70, 4, 4], "float32"],
  [[2, 3, 7, 7], "complex64"],
  [[21, 21], "float32"],
  [[6, 37, 37], "complex128"],
];

for (const device of [embedded, withGpuSchedule(embedded), ...openclDevices]) {
  describe(`on ${device.name}`, device.traits.openclC ? EXHAUSTIVE : {}, () => {
    it.each(CASES)("both tiers give the same bits for %j of %s", (shape, dtype) => {
      expect(resultsOn(device, shape, dtype)).toEqual(resultsOn(fusingAll(device), shape, dtype));
    });
  });
}

onDevices([...bothTiers, ...openclDevices.map(fusingAll)], () => {
  it.each(CASES)("small factorisations hold for %j of %s", (shape, dtype) => {
    const a = randomArray(shape, dtype);
    const square = cl.eye(shape.at(-1), { dtype }).broadcastTo(shape);
    const inverse = linalg.inv(a);
    const growth = inverse.abs().max().item() * shape.at(-1);
    expect(productError(square, a, inverse) / growth).toBeLessThan(TOLERANCE);
    expect(errorOf.solve(a)).toBeLessThan(TOLERANCE);
    expect(errorOf.cholesky(definite(shape, dtype))).toBeLessThan(TOLERANCE);
    const { p, u } = linalg.lu(a.to("embedded"));
    const wanted = u.mul(square.to("embedded")).sum({ axis: -1 }).prod({ axis: -1 }).mul(linalg.det(p));
    expect(linalg.det(a).to("embedded").div(wanted).sub(1).abs().max().item()).toBeLessThan(1e-3);
  });

  it.each(["float32", "complex128"])("rotations and reflections hold for hard matrices of %s", (dtype) => {
    for (const side of [2, 3, 8, 12]) {
      const ramp = cl.arange(side);
      const { q } = linalg.qr(randomArray([side, side], dtype));
      const spectra = [ramp, ramp.lt(1), ramp.mod(2).add(ramp.mul(1e-15)), cl.logspace(0, -30, side), ramp.mul(1e-33)];
      const turned = spectra.map((values) => q.mul(values).matmul(adjoint(q)));
      const square = [side, side];
      const others = [cl.zeros(square), cl.ones(square), cl.eye(side), cl.div(1, ramp.expandDims(1).add(ramp).add(1))];
      for (const each of [...turned.map((a) => a.add(adjoint(a))), ...others]) {
        const a = each.astype(dtype);
        cl.submit(a);
        for (const check of ["qr", "eigh", "svd"])
          expect(errorOf[check](a), `${check} ${side}`).toBeLessThan(TOLERANCE);
      }
    }
    for (const shape of [
      [300, 5, 5],
      [2, 30, 4],
      [4, 30],
    ]) {
      const a = randomArray(shape, dtype);
      const errors = [errorOf.qr(a), errorOf.qr(a, { mode: "complete" }), errorOf.svd(a, { fullMatrices: false })];
      expect(Math.max(...errors)).toBeLessThan(TOLERANCE);
    }
  });

  it("a stack of small matrices takes one launch, and names the one that fails", () => {
    const stack = cl.eye(3).mul(cl.arange(4).sub(2).abs().reshape([4, 1, 1]));
    cl.submit(stack);
    expect(counted(() => linalg.det(stack).toArray()).launches).toBe(1);
    expect(() => linalg.inv(stack).toArray()).toThrow(/inv: matrix 2 of the stack is singular/);
    expect(() => linalg.solve(stack, cl.ones(3)).get(0).toArray()).toThrow(/solve: matrix 2 of the stack is singular/);
    expect(() => linalg.cholesky(stack).toArray()).toThrow(/cholesky: matrix 2 of the stack is not positive/);
  });
});

onDevices([embedded], () => {
  it("systems of ever new sizes share one launch of the tape", async () => {
    const a = definite([20, 20], "float64");
    const total = () =>
      Array.from({ length: 19 }, (_, k) => a.get(`:${k + 2}`, `:${k + 2}`))
        .map((part) => linalg.solve(part, part.get(0)).get(0))
        .reduce((x, y) => x.add(y));
    cl.submit(a);
    expect((await launched(() => expect(total().item()).toBeCloseTo(19, 10))).names).toEqual(["tape"]);
  });
});

onDevices([embedded], () => {
  it("a filter that logs every step computes nearly nothing twice", () => {
    const [steps, one] = [1500, cl.eye(3)];
    const log = cl.zeros([steps, 3, 3]);
    let [p, total] = [one, cl.zeros([])];
    const { launches, recomputed } = counted(() => {
      for (let t = 0; t < steps; t++) {
        p = linalg.inv(linalg.inv(p).add(one));
        total = total.add(linalg.det(p));
        log.set([t], p);
      }
      cl.submit(log, total);
    });
    expect(log.get(-1, 0, 0).item()).toBeCloseTo(1 / (steps + 1), 12);
    expect(recomputed).toBeLessThan(steps / 2);
    expect(launches).toBeLessThan(steps / 10);
  });
});
