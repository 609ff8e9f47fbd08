// A box of an array, as slices and whole numbers select it. It is the params of `slice` and `update`.

import type { Shape } from "../core/shape.js";
import type { Numbers } from "../graph/node.js";
import { type Bound, type Coords, Index, ZERO } from "../graph/symbolic.js";
import { type Strided, viewOf } from "../graph/tape.js";

/** What is selected along one axis of the array. */
export interface Span {
  /** Its axis in the selection, or -1 if a whole number selected it. */
  readonly axis: number;
  readonly step: number;
  /** The lowest selected position, or -1 if that is the next of the node's numbers. */
  readonly lowest: number;
}

export interface Region {
  /** The selection's. */
  readonly shape: Shape;
  readonly spans: readonly Span[];
}

const lengthOf = ({ shape }: Region, { axis }: Span): number => (axis < 0 ? 1 : shape[axis]);

/** From the lowest selected position to the highest. */
const reachOf = (region: Region, span: Span): number => Math.abs(span.step) * (lengthOf(region, span) - 1);

/** The greatest value of each of the node's numbers, in an array of shape `from`. */
export const offsetLimitsOf = (region: Region, from: Shape): number[] =>
  region.spans.flatMap((span, k) => (span.lowest < 0 ? from[k] - 1 - reachOf(region, span) : []));

function cornerOf({ spans }: Region, offsets: Coords): Coords {
  let next = 0;
  return spans.map(({ lowest }) => (lowest < 0 ? offsets[next++] : Index.of(lowest)));
}

/** From the selection's coordinates to the array's. */
export const placeOf = (region: Region, at: Coords, offsets: Coords): Coords =>
  cornerOf(region, offsets).map((lowest, k) => {
    const { axis, step } = region.spans[k];
    return axis < 0 ? lowest : lowest.plus(at[axis].minus(step < 0 ? region.shape[axis] - 1 : 0).times(step));
  });

/** From the array's coordinates to the selection's, with the conditions under which the element is selected. */
export function locate(region: Region, at: Coords, offsets: Coords): { at: Coords; bounds: Bound[] } {
  const located = region.shape.map(() => ZERO);
  const bounds = cornerOf(region, offsets).flatMap((lowest, k) => {
    const span = region.spans[k];
    const [index, stride, length] = [at[k].minus(lowest), Math.abs(span.step), lengthOf(region, span)];
    if (span.axis >= 0)
      located[span.axis] =
        span.step < 0
          ? index
              .div(stride)
              .times(-1)
              .plus(length - 1)
          : index.div(stride);
    const range = { index, low: 0, high: reachOf(region, span) };
    return length > 1 ? [range, { index: index.mod(stride), low: 0, high: 0 }] : [range];
  });
  return { at: located, bounds };
}

/** The selection, as a view. `offsets` are the node's numbers. */
export function regionIn(array: Strided, { shape, spans }: Region, offsets: Numbers): Strided {
  const from = array.strides;
  const strides = shape.length === 0 ? (shape as number[]) : new Array<number>(shape.length);
  for (let axis = 0; axis < shape.length; axis++) strides[axis] = 0;
  let start = 0;
  let next = 0;
  for (let k = 0; k < spans.length; k++) {
    const { axis, step, lowest } = spans[k];
    start +=
      from[k] * ((lowest < 0 ? (offsets[next++] as number) : lowest) + (step < 0 ? step * (1 - shape[axis]) : 0));
    if (axis >= 0) strides[axis] = from[k] * step;
  }
  return viewOf(array, shape, strides, start);
}
