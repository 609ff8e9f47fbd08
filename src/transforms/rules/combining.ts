// The rules of the operations that combine values which meet at one position.
import type { NDArray } from "../../array/ndarray.js";
import { astype, where } from "../../numpy/choosing.js";
import { combineRows } from "../../numpy/combine-at.js";
import { div, eq, mul, sub } from "../../numpy/elementwise.js";
import { gatherAlong } from "../../numpy/index-arrays.js";
import { segmentOfEach } from "../../numpy/segments.js";
import { flatten, reshape } from "../../numpy/shapes.js";
import type { Combining } from "../../routines/index/combining.js";
import { allMapped, type Entry, linear, moveAxis, rules, type Use, zerosOf } from "../rule.js";
import { acrossRows } from "./layout.js";

/** Something for the target, and the same for the values. */
type Pair = readonly NDArray[];

/** For each row of the values, the row of an array like the target that it goes to. */
const rowsMet = (a: NDArray, { inputs: [, rows], types: [, , values] }: Use): NDArray =>
  gatherAlong(reshape(a, [-1, values.shape[1]]), rows, 0);

/** The elements that meet in each element of the result. */
class Meeting {
  readonly members: Pair;
  readonly #use: Use;

  constructor(use: Use) {
    this.members = [use.inputs[0], use.inputs[2]];
    this.#use = use;
  }

  fold(op: Combining, [target, values]: Pair): NDArray {
    return combineRows(op, target, this.#use.inputs[1], values);
  }

  /** For each member, its own element of an array like the result. */
  spread(total: NDArray): Pair {
    return [total, rowsMet(total, this.#use)];
  }

  /** For each member, the sum over the others. */
  othersOf(own: Pair): Pair {
    return this.spread(this.fold("add", own)).map((total, k) => sub(total, own[k]));
  }
}

/** The mean of the tangents of the members that equal the result. */
function ofExtreme(meeting: Meeting, tangents: Pair, result: NDArray): NDArray {
  const isChosen = meeting.spread(result).map((chosen, k) => eq(meeting.members[k], chosen));
  const chosen = isChosen.map((each, k) => where(each, tangents[k], 0));
  const counts = isChosen.map((each) => astype(each, result.dtype));
  return div(meeting.fold("add", chosen), meeting.fold("add", counts));
}

/** Each tangent is weighted by the product of the other members. Zeros are taken apart, since nothing can be divided by them. */
function ofProduct(meeting: Meeting, tangents: Pair): NDArray {
  const { members } = meeting;
  const isZero = members.map((member) => eq(member, 0));
  const factors = members.map((member, k) => where(isZero[k], 1, member));
  const products = meeting.spread(meeting.fold("mul", factors));
  const otherZeros = meeting.othersOf(isZero.map((each) => astype(each, "int32")));
  // A single other zero is taken as itself, so that it keeps its own derivative.
  const zero = meeting.othersOf(members.map((member, k) => where(isZero[k], member, 0)));
  const weighted = tangents.map((tangent, k) => {
    const ofZeros = where(eq(otherZeros[k], 0), 1, where(eq(otherZeros[k], 1), zero[k], 0));
    return mul(tangent, mul(div(products[k], factors[k]), ofZeros));
  });
  return meeting.fold("add", weighted);
}

export const combiningRules = (): Entry[] => [
  rules<[Combining]>("combineRows", {
    jvp(use, given, result) {
      const [op] = use.params;
      if (op === "add") return linear(use, given);
      const tangents = [0, 2].map((k) => given[k] ?? zerosOf(use.types[k]));
      return (op === "mul" ? ofProduct : ofExtreme)(new Meeting(use), tangents, result);
    },
    // Only sums are applied to tangents.
    transpose: (use, ct) => [ct, undefined, rowsMet(ct, use)],
    batch(use, mapped, size) {
      const [target, rows, values] = allMapped(use, mapped, size);
      const [, , width] = values.shape;
      return use.again(target, flatten(acrossRows(rows, target.size / size / width)), reshape(values, [-1, width]));
    },
  }),
  rules("sumSegments", {
    jvp: linear,
    transpose: ({ inputs: [, bounds], types: [{ shape }] }, ct) => gatherAlong(ct, segmentOfEach(bounds, shape[0]), 0),
    batch(use, [, areBoundsMapped], size) {
      if (areBoundsMapped) return undefined;
      const [[values, bounds], [{ shape }]] = [use.inputs, use.types];
      const totals = use.again(reshape(moveAxis(values, 0, 1), [shape[0], -1]), bounds);
      return moveAxis(reshape(totals, [bounds.size - 1, size, ...shape.slice(1)]), 1, 0);
    },
  }),
];
