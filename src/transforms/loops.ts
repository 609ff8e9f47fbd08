// `scan` and `whileLoop`: loops whose body is traced once.

import { define, outsideCall } from "../array/define.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { readSizes, type Size } from "../array/sizes.js";
import { leavesOf, mapTrees, type TreeLike } from "../array/tree.js";
import { named, naming } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { sameShape, showShape } from "../core/shape.js";
import { astype } from "../numpy/choosing.js";
import { reshape } from "../numpy/shapes.js";
import { loopOverUsers } from "./loop-over.js";
import { record, replay, typeOf } from "./program.js";
import { isAbsent, leavesIfAny, withLeaves } from "./trees.js";

/** A loop is sliced by int32 positions. */
const MAX_LENGTH = 2 ** 30;

/** The arrays of `next`, in the order of those of `init`, whose types they must have. */
function nextCarries(init: unknown, next: unknown): NDArray[] {
  const leaves: NDArray[] = [];
  if (isAbsent(init) && isAbsent(next)) return leaves;
  if (isAbsent(next)) throw new TypeError(named(`the body must return the next carry; got ${next}.`));
  mapTrees([init, next], ([before, after], path) => {
    const which = `the carry${path.length > 0 ? ` at ${path.join(".")}` : ""}`;
    if (!sameShape(before.shape, after.shape))
      throw new ShapeError(
        named(
          `${which} starts with shape ${showShape(before.shape)} and becomes ${showShape(after.shape)}. Start it with the shape that it keeps.`,
        ),
      );
    if (before.dtype !== after.dtype)
      throw new DTypeError(
        named(`${which} starts as ${before.dtype} and becomes ${after.dtype}. Convert one of them with astype.`),
      );
    leaves.push(after);
  });
  return leaves;
}

function lengthOf(sequences: readonly NDArray[], given: number | undefined): number {
  if (sequences.some(({ ndim }) => ndim === 0)) throw new ShapeError(named("xs has a 0-d array, which has no rows."));
  const lengths = new Set(sequences.map(({ shape }) => shape[0]));
  if (given !== undefined) lengths.add(checkWhole("length", given, 0));
  if (lengths.size === 0) throw new TypeError(named("without xs, it needs { length }."));
  if (lengths.size > 1)
    throw new ShapeError(named(`xs and length must agree on one length; got ${[...lengths].join(" and ")}.`));
  const [length] = lengths;
  if (length > MAX_LENGTH) throw new RangeError(named(`it takes at most ${MAX_LENGTH} steps; got ${length}.`));
  return length;
}

/** The options of `scan`. */
export interface ScanOptions {
  /** How many steps to take. It is needed only without `xs`. */
  length?: Size;
}

/**
 * Runs `body` for each row of `xs`, passing a carry from step to step, and stacks what each step gives beside it. The
 * body is traced once, and a small loop runs on the device with no part for the host. The carry, `xs` and `y` are trees or null.
 *
 * @example const { carry, ys } = cl.scan((total, x) => [total.add(x), total], cl.zeros([]), cl.arange(5));
 */
export const scan = define(
  "scan",
  ["tracedCallback", "value", "value", ["length"]],
  <Carry extends TreeLike<Carry> | null, X extends TreeLike<X> | null = null, Y extends TreeLike<Y> | null = null>(
    body: (carry: Carry, x: X) => readonly [Carry, Y?],
    init: Carry,
    xs?: X,
    options: ScanOptions = {},
  ): { carry: Carry; ys: Y } => {
    if (
      typeof (xs as { length?: unknown } | undefined)?.length === "number" &&
      Object.getPrototypeOf(xs) === Object.prototype
    )
      throw new TypeError(named("the options come after xs, as in scan(body, init, null, { length })."));
    const [carries, sequences] = [init, xs].map(leavesIfAny);
    const length = lengthOf(sequences, readSizes(options.length));
    let y: Y | undefined;
    const results = loopOverUsers({ carries, sequences, length }, (carry, rows) => {
      const given = body(withLeaves(init, carry), withLeaves(xs as X, rows));
      return naming("scan", () => {
        if (!Array.isArray(given) || given.length < 1 || given.length > 2)
          throw new TypeError(
            named(`the body must return [carry, y], where y may be null; got ${describeValue(given)}.`),
          );
        y = given[1];
        return [...nextCarries(init, given[0]), ...leavesIfAny(y)];
      });
    });
    return { carry: withLeaves(init, results), ys: withLeaves(y as Y, results.slice(carries.length)) };
  },
);

function checkCondition(holds: unknown): NDArray {
  if (!(holds instanceof NDArray))
    throw new TypeError(named(`the condition must return a 0-d array, such as x.lt(1); got ${describeValue(holds)}.`));
  if (holds.size !== 1)
    throw new ShapeError(
      named(`the condition has shape ${showShape(holds.shape)}. Make it one value with any() or all().`),
    );
  return astype(reshape(holds, []), "bool");
}

/**
 * Applies `body` to the carry, which is a tree, for as long as `condition` holds, and gives the last carry. Both are
 * traced once. A small loop runs on the device; any other blocks at each step, to read the condition.
 *
 * @example const root = cl.whileLoop((x) => x.square().sub(2).abs().gt(1e-12), (x) => x.add(cl.div(2, x)).div(2), cl.ones([]));
 */
export const whileLoop = define(
  "whileLoop",
  ["tracedCallback", "tracedCallback", "value"],
  <Carry extends TreeLike<Carry>>(
    condition: (carry: Carry) => NDArray,
    body: (carry: Carry) => Carry,
    init: Carry,
  ): Carry => {
    const carries = leavesOf(init);
    const test = record(carries.map(typeOf), (carry) => {
      const holds = outsideCall(() => condition(withLeaves(init, carry)));
      return [naming("whileLoop", () => checkCondition(holds))];
    });
    // The condition's value goes ahead of the carry.
    const withTest = (carry: readonly NDArray[]): NDArray[] => [
      ...replay(test.program, [...carry, ...test.captured]),
      ...carry,
    ];
    const results = loopOverUsers({ carries: withTest(carries), sequences: [], length: undefined }, ([, ...carry]) => {
      const next = body(withLeaves(init, carry));
      return withTest(naming("whileLoop", () => nextCarries(init, next)));
    });
    return withLeaves(init, results.slice(1));
  },
);
