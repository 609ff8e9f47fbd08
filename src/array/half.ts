// How public functions take float16 and bfloat16. They get them as float32, and their results are rounded once, at the
// end. Both conversions fuse with their neighbours, so no routine needs a version for half precision.
import { type DType, type HalfDType, isHalf, promote } from "../core/dtype.js";
import { BINARY_OPS, UNARY_OPS } from "../ir/ops/table.js";
import { astype, astypeParams } from "../ops/astype.js";
import { bind } from "./bind.js";
import { NDArray } from "./ndarray.js";

const words = (text: string): string[] => text.split(/\s+/);

/** The functions on arrays, directly under `cl`, that are handed halves as they are. A namespace may use a name again. */
export const TAKE_HALVES = new Set([
  // Their primitives round by themselves. `round` and `ldexp` are compositions.
  ...Object.keys({ ...UNARY_OPS, ...BINARY_OPS }).filter((name) => name !== "round" && name !== "ldexp"),
  ...words("astype where clip nanToNum full zeros ones eye arange linspace logspace fullLike zerosLike onesLike"),
  // They only move elements, which converting would make slower.
  ...words(`array to view get set take takeAlongAxis copy reshape flatten squeeze expandDims transpose broadcastTo flip roll
    swapaxes moveaxis matrixTranspose broadcastArrays atleast1d atleast2d rot90 diagonal slidingWindowView tile repeat
    concat stack unstack split arraySplit hstack vstack columnStack pad`),
  // They are about the array itself, or its dtype.
  ...words("gatherSync item toArray submit explain keep finfo iinfo resultType canCast"),
]);

/** The other functions that are, besides all that are async. */
const ALSO_TAKE_HALVES = new Set([
  // They hand their arrays on to a function of the user's, or to other ranks.
  ...words(`tree.map tree.leaves scan whileLoop grad valueAndGrad jvp vjp pullback jacobian hessian vmap checkpoint customVjp
    stopGradient broadcast scatter gather allgather allreduce exchangeHalo`),
  // They have a case for halves.
  ...words("uniform init update applyInPlace assertClose"),
]);

/** Their results include positions, such as the edges of bins, which rounding could make equal. */
const GIVE_FLOAT32 = new Set(words("histogram histogram2d stft welch"));

/** Arrays are looked for this deep in lists and records. It ends the search in one that contains itself. */
const MAX_DEPTH = 8;

/** A plain object, from any realm. */
const isRecord = (value: object): boolean => Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;

/** Whether there is a half array or a half `dtype` option. Most calls ask this and no more, so it allocates nothing. */
function hasHalves(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (value instanceof NDArray) return isHalf(value.dtype);
  if (depth === 0) return false;
  if (Array.isArray(value)) {
    for (let k = 0; k < value.length; k++) if (hasHalves(value[k], depth - 1)) return true;
  } else if (isRecord(value)) {
    const record = value as Record<string, unknown>;
    for (const name in record)
      if (name === "dtype" ? isHalf(record.dtype as DType) : hasHalves(record[name], depth - 1)) return true;
  }
  return false;
}

/** The same lists and records, with what `fn` gives for each other value. */
function mapValues(
  value: unknown,
  fn: (value: unknown, name?: string) => unknown,
  depth = MAX_DEPTH,
  name?: string,
): unknown {
  if (typeof value !== "object" || value === null || depth === 0) return fn(value, name);
  if (Array.isArray(value)) return value.map((each) => mapValues(each, fn, depth - 1));
  if (!isRecord(value)) return fn(value, name);
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, mapValues(each, fn, depth - 1, key)]));
}

const converted = (a: NDArray, dtype: DType): NDArray => bind(astype, astypeParams(a.dtype, dtype), [a.node]);

/** A half array as float32, and any other as it is. */
export const widened = (a: NDArray): NDArray => (isHalf(a.dtype) ? converted(a, "float32") : a);

/** Integers of 32 bits or more are positions or labels, or else make the result float64, which is never rounded. */
const countsInPromotion = (dtype: DType): boolean => !/int(32|64)/.test(dtype);

/** A sparse matrix holds no halves, but its entries count in promotion. */
function dtypesOfMatrix(value: unknown): DType[] {
  const data = (value as { data?: unknown } | undefined)?.data;
  return data instanceof NDArray ? [data.dtype] : [];
}

/** Which dtype the float32 results get, unless an option says: that in which the arrays meet, that of the first, or float32. */
type Rounding = "promoted" | "first" | "none";

function applyInFloat32(
  body: (args: unknown[]) => unknown,
  args: unknown[],
  rounding: Rounding,
  receiver: unknown,
): unknown {
  const dtypes = dtypesOfMatrix(receiver);
  let stated: unknown;
  const wide = mapValues(args, (value, name) => {
    if (name === "dtype" || name === "precision") stated ??= value;
    if (name === "dtype" && isHalf(value as DType)) return "float32";
    if (!(value instanceof NDArray)) {
      dtypes.push(...dtypesOfMatrix(value));
      return value;
    }
    dtypes.push(value.dtype);
    return widened(value);
  });
  const result = body(wide as unknown[]);
  const dtype = stated ?? (rounding === "first" ? dtypes[0] : dtypes.filter(countsInPromotion).reduce(promote, "bool"));
  if (rounding === "none" || !isHalf(dtype as DType)) return result;
  return mapValues(result, (value) =>
    value instanceof NDArray && value.dtype === "float32" ? converted(value, dtype as HalfDType) : value,
  );
}

/** The body of the function of this name, made to take halves. With `keepsDType`, its result has its first argument's. */
export function takingHalves<F extends (...args: never[]) => unknown>(name: string, body: F, keepsDType = false): F {
  if (ALSO_TAKE_HALVES.has(name)) return body;
  const rounding = GIVE_FLOAT32.has(name) ? "none" : keepsDType ? "first" : "promoted";
  return function (this: unknown, ...args: never[]): unknown {
    return hasHalves(args, MAX_DEPTH)
      ? applyInFloat32(applying(body, this), args, rounding, this)
      : body.apply(this, args);
  } as F;
}

/** A closure in the wrapper itself would make every call allocate. */
const applying =
  (body: (...args: never[]) => unknown, receiver: unknown) =>
  (args: unknown[]): unknown =>
    body.apply(receiver, args as never[]);
