// Random chains of stencils, as users write them with slices.
import { expect } from "vitest";
import * as cl from "../../src/index.js";
import { counted, seeded } from "./common.js";

/** One step of heat flow in any number of dimensions. The boundary keeps its values. */
export function relax(u) {
  const inner = u.shape.map(() => "1:-1");
  const neighbours = inner.flatMap((_, axis) => [":-2", "2:"].map((part) => u.get(...inner.with(axis, part))));
  const next = u.get("...");
  next.set(inner, neighbours.reduce((sum, each) => sum.add(each)).mul(1 / neighbours.length));
  return next;
}

export function field(shape, dtype = "float32", seed = 0) {
  const next = seeded(seed);
  const size = shape.reduce((all, length) => all * length);
  const parts = Float32Array.from({ length: size }, () => next(200));
  const values = cl.array(parts, { shape }).astype(dtype);
  cl.submit(values);
  return values;
}

/** Each step is a function of the latest array and the one before it. Short axes are left alone. */
function randomStep(next) {
  const pick = (choices) => choices[next(choices.length)];
  const radii = Array.from({ length: 4 }, () => [next(3), next(3)]);
  const taps = Array.from({ length: 3 + next(4) }, () => radii.map(([before, after]) => next(before + after + 1)));
  const [kind, mode] = [
    pick(["shrink", "set", "pad", "pad", "halve"]),
    pick(["edge", "reflect", "symmetric", "constant", "wrap"]),
  ];
  const [looksBack, clearsFace] = [next(3) === 0, next(4) === 0];
  return (u, earlier) => {
    const widths = u.shape.map((length, axis) => (length > 12 ? radii[axis] : [0, 0]));
    const source = kind === "pad" ? u.pad(widths, { mode }) : u;
    const part = (starts) =>
      source.shape.map((length, axis) => {
        const spare = widths[axis][0] + widths[axis][1];
        const start = Math.min(starts[axis], spare);
        return cl.slice(start, length - spare + start, kind === "halve" && length > 60 ? 2 : 1);
      });
    let result = taps
      .map((starts) => source.get(...part(starts)))
      .reduce((sum, each, k) => (k % 2 ? sum.sub(each) : sum.mul(3).add(each)));
    if (kind === "set") {
      const whole = u.get("...");
      whole.set(part(widths.map(([before]) => before)), result);
      result = whole;
    }
    if (clearsFace) result.set(["...", 0], 1);
    return looksBack && `${earlier.shape}` === `${result.shape}` ? result.add(earlier) : result;
  };
}

/** Checks that `steps` give the same bytes fused as one launch at a time on `plainDevice`. Gives the fused launches. */
export function expectSameFused(start, steps, plainDevice) {
  const run = (first, afterStep) => {
    let [earlier, u] = [first, first];
    for (const step of steps) {
      [earlier, u] = [u, step(u, earlier)];
      afterStep(u);
    }
    cl.submit(u);
    return u;
  };
  let fused = start;
  const { launches } = counted(() => {
    fused = run(start, () => {});
  });
  const [got, wanted] = [fused, run(start.to(plainDevice), cl.submit)].map((a) =>
    Buffer.from(cl.gatherSync(a).data.buffer),
  );
  expect(got.equals(wanted)).toBe(true);
  return launches;
}

export function randomSteps(seed) {
  const next = seeded(seed);
  return Array.from({ length: 2 + next(4) }, () => randomStep(next));
}
