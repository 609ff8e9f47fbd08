// What distributions are made of: plain draws, draws by rejection, and checked parameters.
import { reshaped } from "../array/bind.js";
import { filled } from "../array/fill.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { readSizes, type Sizes } from "../array/sizes.js";
import { named } from "../core/call.js";
import { broadcastShapes, broadcastsTo, checkShape } from "../core/check.js";
import type { FloatDType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { type Shape, showShape } from "../core/shape.js";
import type { Placement } from "../device/registry.js";
import { checkReal } from "../numpy/arguments.js";
import { astype, where } from "../numpy/choosing.js";
import { and, ge, le, log1p, neg } from "../numpy/elementwise.js";
import type { MethodName } from "./ops/rejection.js";

/** A number, or an array that broadcasts against the draw. */
export type Parameter = number | NDArray;

/** Draws from one generator, of one dtype and on one device. */
export interface Source {
  readonly dtype: FloatDType;
  readonly placement: Placement;
  uniform(shape: Shape, dtype?: FloatDType): NDArray;
  normal(shape: Shape): NDArray;
  accepted(method: MethodName, shape: Shape, ...parameters: NDArray[]): NDArray;
  below(count: number, shape: Shape): NDArray;
  permutation(n: number): NDArray;
}

export const standardExponential = (source: Source, shape: Shape, dtype?: FloatDType): NDArray =>
  neg(log1p(neg(source.uniform(shape, dtype))));

/** As an array of the source's dtype. A number out of range is refused, and such an element becomes NaN. */
export function parameter({ dtype, placement }: Source, name: string, value: Parameter, most = Infinity): NDArray {
  if (value instanceof NDArray) {
    checkReal(value.dtype);
    const x = reshaped(astype(value, dtype), value.shape, placement);
    return where(and(ge(x, 0), le(x, most)), x, NaN);
  }
  if (Number.isFinite(value) && value >= 0 && value <= most) return filled([], value, dtype, placement);
  const bounds = most === Infinity ? ", 0 or more" : ` from 0 to ${most}`;
  throw new RangeError(named(`${name} must be a finite number${bounds}; got ${describeValue(value)}.`));
}

/** The shape of a draw: the given one, or else that of its parameters. */
export function shapeFor(given: Sizes | undefined, ...parameters: Shape[]): Shape {
  const own = parameters.reduce((common, shape) => broadcastShapes(common, shape), []);
  const shape = given === undefined ? own : checkShape(readSizes(given));
  if (broadcastsTo(own, shape)) return shape;
  throw new ShapeError(named(`parameters of shape ${showShape(own)} don't broadcast to ${showShape(shape)}.`));
}
