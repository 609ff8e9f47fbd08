// The rules of a recursive filter, which solves a triangular system whose diagonals are its coefficients.
import type { NDArray } from "../../array/ndarray.js";
import { conjugated } from "../../numpy/arguments.js";
import { neg } from "../../numpy/elementwise.js";
import { get } from "../../numpy/indexing.js";
import { flip, reshape } from "../../numpy/shapes.js";
import { allPole, convolveLines } from "../../signal/filters.js";
import { type Entry, plus, rules } from "../rule.js";

const reversed = (x: NDArray): NDArray => flip(x, { axis: 1 });

export const filterRules = (): Entry[] => [
  rules("allPole", {
    jvp: ({ inputs: [a] }, [ta, tx], y) =>
      allPole(a, plus(tx, ta && neg(get(convolveLines(ta, y), ":", `:${y.shape[1]}`))) as NDArray),
    transpose: ({ inputs: [a] }, ct) => [undefined, reversed(allPole(conjugated(a), reversed(ct)))],
    batch: ({ inputs: [a, x] }, [isFilterMapped]) =>
      isFilterMapped ? undefined : reshape(allPole(a, reshape(x, [-1, x.shape[2]])), x.shape),
  }),
];
