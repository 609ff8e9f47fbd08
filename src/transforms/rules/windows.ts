// The rules of windows along an axis.
import { positions } from "../../array/fill.js";
import type { NDArray } from "../../array/ndarray.js";
import { where } from "../../numpy/choosing.js";
import { add, floorDiv, ge, lt, mul, sub } from "../../numpy/elementwise.js";
import { gatherAlong } from "../../numpy/index-arrays.js";
import { sum } from "../../numpy/reductions.js";
import { reshape } from "../../numpy/shapes.js";
import { windowsAlong } from "../../numpy/windows.js";
import { type Entry, linear, rules, type Use } from "../rule.js";

type Params = [axis: number, width: number, step: number];

/** Each element collects its share from the few windows that cover it. */
function overlapAdded(
  { params: [axis, width, step], types: [{ shape, placement }] }: Use<Params>,
  ct: NDArray,
): NDArray {
  const count = ct.shape[axis];
  const own = positions([shape[axis], 1], placement);
  const latest = floorDiv(own, step);
  const window = sub(
    where(lt(latest, count), latest, count - 1),
    positions([Math.min(count, Math.ceil(width / step))], placement),
  );
  const within = sub(own, mul(window, step));
  const covers = where(ge(window, 0), lt(within, width), false);
  const places = where(covers, add(mul(window, width), within), 0);
  const shares = gatherAlong(reshape(ct, shape.with(axis, count * width)), places, axis);
  const aligned = reshape(covers, [...covers.shape, ...shape.slice(axis + 1).fill(1)]);
  return sum(where(aligned, shares, 0), { axis: axis + 1 });
}

export const windowRules = (): Entry[] => [
  rules<Params>("windows", {
    jvp: linear,
    transpose: overlapAdded,
    batch: ({ inputs: [a], params: [axis, width, step] }) => windowsAlong(a, axis + 1, width, step),
  }),
];
