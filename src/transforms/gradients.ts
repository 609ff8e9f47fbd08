// `grad` and its relatives.
import { define, outsideCall } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import type { PlacedType } from "../array/transforming.js";
import { leavesOf, mapTrees, type TreeLike } from "../array/tree.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { isFloat, isInexact } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { sameShape, showShape, sizeOf } from "../core/shape.js";
import { astype } from "../numpy/choosing.js";
import { eq } from "../numpy/elementwise.js";
import { reshape } from "../numpy/shapes.js";
import { Linearised, pushForward } from "./derivative.js";
import { withFaultsOf } from "./faults.js";
import { typeOf } from "./program.js";
import { converted, listOf, type Maybe, zerosOf } from "./rule.js";
import { useRules } from "./rulebook.js";
import { allRules } from "./rules/all.js";
import { withLeaves } from "./trees.js";
import { vmap } from "./vmap.js";

type Argnums = number | readonly number[];

/** The options of `grad`, `jacobian` and `hessian`. */
export interface GradOptions<N extends Argnums = 0> {
  /** The position of the argument to differentiate by, or a list of some. 0 by default. */
  argnums?: N;
}

/** The options of `valueAndGrad`. */
export interface ValueAndGradOptions<N extends Argnums = 0, Aux extends boolean = false> extends GradOptions<N> {
  /** Whether the function returns `[value, aux]`, where `aux` is anything else that is wanted from it. */
  hasAux?: Aux;
}

/** The arguments at the positions `N`, and so the type of their gradient. */
export type Gradient<Args extends unknown[], N extends Argnums> = N extends number
  ? Args[N]
  : { -readonly [K in keyof N]: Args[N[K] & number] };

/** The tree `R`, with a tree like `T` in place of each array. */
export type Jacobian<R, T> = R extends NDArray ? T : { -readonly [K in keyof R]: Jacobian<R[K], T> };

type AnyFunction = (...args: never[]) => unknown;

function differentiableLeaves(tree: unknown): NDArray[] {
  useRules(allRules);
  const leaves = leavesOf(tree);
  const odd = leaves.find(({ dtype }) => !isInexact(dtype));
  if (odd)
    throw new DTypeError(
      named(
        `it can't differentiate by an array of ${odd.dtype}. Convert it with astype("float64"), or keep it out of the differentiated arguments.`,
      ),
    );
  return leaves;
}

/** The arrays of tangents or cotangents, in the order of the tree that they are for. */
function leavesLike(tree: unknown, types: readonly PlacedType[], given: unknown, what: string): Maybe[] {
  const leaves: Maybe[] = [];
  mapTrees([tree, given], ([, leaf]) => {
    const type = types[leaves.length];
    if (!sameShape(leaf.shape, type.shape))
      throw new ShapeError(
        named(`the ${what} for an array of shape ${showShape(type.shape)} has shape ${showShape(leaf.shape)}.`),
      );
    leaves.push(isInexact(type.dtype) ? converted(leaf, type) : undefined);
  });
  return leaves;
}

const orZeros = (arrays: readonly Maybe[], types: readonly PlacedType[]): NDArray[] =>
  types.map((type, k) => arrays[k] ?? zerosOf(type));

/** Runs `fn` on a tree. `pullBack` takes a cotangent for each array of its result, and gives a tree like the argument. */
function linearise(fn: (tree: never) => unknown, tree: unknown) {
  const leaves = differentiableLeaves(tree);
  const types = leaves.map(typeOf);
  const outline = withLeaves(tree, leaves);
  let value: unknown;
  const run = (own: NDArray[]): NDArray[] => {
    value = fn(withLeaves(tree, own) as never);
    return leavesOf(value);
  };
  const linearised = new Linearised(
    run,
    leaves,
    leaves.map(() => true),
  );
  const pullBack = (cotangents: readonly Maybe[], isLast: boolean): unknown =>
    withLeaves(outline, orZeros(linearised.pullBack(cotangents, isLast), types));
  return { value, pullBack };
}

/** The tree of the arguments at `argnums`, and `fn` as a function of that alone. */
function choose(fn: AnyFunction, args: readonly unknown[], argnums: Argnums) {
  const chosen = listOf(argnums).map((k) => checkWhole("argnums", k, 0));
  if (chosen.some((k) => k >= args.length) || new Set(chosen).size < chosen.length)
    throw new RangeError(
      named(`argnums must name different arguments among the ${args.length} given; got ${chosen.join(", ")}.`),
    );
  const isOne = typeof argnums === "number";
  const partial = (tree: unknown): unknown => {
    const own = isOne ? [tree] : (tree as unknown[]);
    return outsideCall(() => fn(...(args.map((arg, k) => own[chosen.indexOf(k)] ?? arg) as never[])));
  };
  return { tree: isOne ? args[argnums] : chosen.map((k) => args[k]), partial };
}

function checkLoss(value: unknown): NDArray {
  if (!(value instanceof NDArray)) {
    const advice = Array.isArray(value) ? " For [value, aux], use valueAndGrad with { hasAux: true }." : "";
    throw new TypeError(named(`the function must return a 0-d array; got ${describeValue(value)}.${advice}`));
  }
  if (value.ndim > 0)
    throw new ShapeError(
      named(
        `the function gives shape ${showShape(value.shape)}. Make it one value with sum() or mean(), or use cl.jacobian.`,
      ),
    );
  if (!isFloat(value.dtype)) throw new DTypeError(named(`the function must give a real float, not ${value.dtype}.`));
  return value;
}

function evaluate(
  fn: AnyFunction,
  args: readonly unknown[],
  { argnums = 0, hasAux }: ValueAndGradOptions<Argnums, boolean>,
) {
  const { tree, partial } = choose(fn, args, argnums);
  let [aux, start]: [unknown, number] = [undefined, 0];
  const { value, pullBack } = linearise((own) => {
    start = leavesOf(own)[0]?.node.serial ?? 0;
    const result = partial(own);
    if (!hasAux) return checkLoss(result);
    if (!Array.isArray(result) || result.length !== 2)
      throw new TypeError(named(`with hasAux, the function must return [value, aux]; got ${describeValue(result)}.`));
    aux = result[1];
    return checkLoss(result[0]);
  }, tree);
  const { dtype, placement } = (value as NDArray).node;
  const gradient = pullBack([filled([], 1, dtype, placement)], true);
  return { value, grad: withFaultsOf(value as NDArray, gradient, start), aux };
}

/**
 * A function that gives the gradient of `fn`, which returns a 0-d array. The gradient is a tree like argument 0.
 *
 * @example const slope = cl.grad((x: cl.NDArray) => x.sin().sum())(cl.array([0, 1]));
 */
export const grad = define(
  "grad",
  ["callback", ["argnums"]],
  <Args extends unknown[], const N extends Argnums = 0>(
    fn: (...args: Args) => NDArray,
    options: GradOptions<N> = {},
  ): ((...args: Args) => Gradient<Args, N>) =>
    define("grad", ["rest"], (...args: Args) => evaluate(fn as never, args, options).grad as Gradient<Args, N>),
);

/** What the function from `valueAndGrad` gives, where `fn` returns `R`. */
export interface ValueAndGrad<R, G> {
  value: R extends readonly unknown[] ? Extract<R[0], NDArray> : R;
  grad: G;
  aux: R extends readonly unknown[] ? R[1] : undefined;
}

/** As `grad`, but the function gives `{ value, grad, aux }`, from one pass. */
export const valueAndGrad = define(
  "valueAndGrad",
  ["callback", ["argnums", "hasAux"]],
  <Args extends unknown[], R extends NDArray | readonly [NDArray, unknown], const N extends Argnums = 0>(
    fn: (...args: Args) => R,
    options: ValueAndGradOptions<N, R extends NDArray ? false : true> = {},
  ): ((...args: Args) => ValueAndGrad<R, Gradient<Args, N>>) =>
    define("valueAndGrad", ["rest"], (...args: Args) => evaluate(fn as never, args, options) as never),
);

/** Forward mode: the `value` of `fn` for a list of arguments, and how fast it changes as they move along `tangents`. */
export const jvp = define(
  "jvp",
  ["tracedCallback", "value", "value"],
  <Args extends unknown[], R extends TreeLike<R>>(
    fn: (...args: Args) => R,
    primals: readonly [...Args],
    tangents: readonly [...NoInfer<Args>],
  ): { value: R; tangent: R } => {
    if (!Array.isArray(primals) || !Array.isArray(tangents))
      throw new TypeError(named("the arguments and their tangents are lists, as in jvp(fn, [x], [direction])."));
    const leaves = differentiableLeaves(primals);
    let value: R | undefined;
    const run = (own: NDArray[]): NDArray[] => {
      value = outsideCall(() => fn(...(withLeaves(primals, own) as unknown as Args)));
      return leavesOf(value);
    };
    const dual = pushForward(run, leaves, leavesLike(primals, leaves.map(typeOf), tangents, "tangent"));
    return { value: value as R, tangent: withLeaves(value as R, orZeros(dual.tangents, dual.values.map(typeOf))) };
  },
);

/** Reverse mode: the `value` of `fn`, and a `pullback` from a cotangent of that to a list with those of the arguments. */
export const vjp = define(
  "vjp",
  ["tracedCallback", "rest"],
  <Args extends unknown[], R extends TreeLike<R>>(
    fn: (...args: Args) => R,
    ...primals: Args
  ): { value: R; pullback: (cotangent: R) => Args } => {
    const { value, pullBack } = linearise((own: Args) => outsideCall(() => fn(...own)), primals);
    const types = leavesOf(value).map(typeOf);
    const pullback = (cotangent: R): Args => pullBack(leavesLike(value, types, cotangent, "cotangent"), false) as Args;
    return { value: value as R, pullback: define("pullback", ["value"], pullback) };
  },
);

function jacobianOf(fn: AnyFunction, args: readonly unknown[], argnums: Argnums): unknown {
  const { tree, partial } = choose(fn, args, argnums);
  const { value, pullBack } = linearise(partial, tree);
  const types = leavesOf(value).map(typeOf);
  const blocks = types.map(({ shape, dtype, placement }, k) => {
    if (!isFloat(dtype)) throw new DTypeError(named(`the function must give real floats, not ${dtype}.`));
    const size = sizeOf(shape);
    const units = astype(eq(positions([size, 1], placement), positions([size], placement)), dtype);
    const row = (unit: NDArray) =>
      pullBack(
        types.map((_, j) => (j === k ? unit : undefined)),
        false,
      ) as NDArray;
    const rows = vmap(row)(reshape(units, [size, ...shape]));
    return mapTrees([rows], ([block]) => reshape(block, [...shape, ...block.shape.slice(1)]));
  });
  return withLeaves(value, blocks);
}

/** A function that gives all first derivatives of `fn`. The result's axes come first, and then the argument's. */
export const jacobian = define(
  "jacobian",
  ["callback", ["argnums"]],
  <Args extends unknown[], R extends TreeLike<R>, const N extends Argnums = 0>(
    fn: (...args: Args) => R,
    options: GradOptions<N> = {},
  ): ((...args: Args) => Jacobian<R, Gradient<Args, N>>) =>
    define("jacobian", ["rest"], (...args: Args) => jacobianOf(fn as never, args, options.argnums ?? 0) as never),
);

/** A function that gives all second derivatives of `fn`: the Jacobian of its Jacobian. */
export const hessian = define(
  "hessian",
  ["callback", ["argnums"]],
  <Args extends unknown[], R extends TreeLike<R>, const N extends Argnums = 0>(
    fn: (...args: Args) => R,
    { argnums }: GradOptions<N> = {},
  ): ((...args: Args) => Jacobian<Jacobian<R, Gradient<Args, N>>, Gradient<Args, N>>) => {
    const first = define("hessian", ["rest"], (...args: unknown[]) => jacobianOf(fn as never, args, argnums ?? 0));
    return define("hessian", ["rest"], (...args: Args) => jacobianOf(first, args, argnums ?? 0) as never);
  },
);
