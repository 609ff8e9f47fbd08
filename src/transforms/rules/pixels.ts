// A formula for pixels, computed on whole arrays so that it can be differentiated.
import { filled } from "../../array/fill.js";
import type { NDArray } from "../../array/ndarray.js";
import { sliceOf } from "../../array/selection.js";
import { range } from "../../core/shape.js";
import type { Numbers } from "../../graph/node.js";
import { channelOf } from "../../image/channels.js";
import type { PixelFormula, Real } from "../../image/ops/map-pixels.js";
import { set } from "../../numpy/assign.js";
import { where } from "../../numpy/choosing.js";
import { conformed } from "../../numpy/conformed.js";
import { abs, add, div, eq, floor, lt, maximum, minimum, mul, neg, pow, sqrt, sub } from "../../numpy/elementwise.js";
import { stack } from "../../numpy/joining.js";
import { copy } from "../../numpy/shapes.js";

type Plane = Real & { readonly array: NDArray };

const operandOf = (x: Real | number | bigint): NDArray | number =>
  typeof x === "object" ? (x as Plane).array : Number(x);

const planeOf = (array: NDArray): Plane => ({
  array,
  add: (y) => planeOf(add(array, operandOf(y))),
  sub: (y) => planeOf(sub(array, operandOf(y))),
  mul: (y) => planeOf(mul(array, operandOf(y))),
  div: (y) => planeOf(div(array, operandOf(y))),
  min: (y) => planeOf(minimum(array, operandOf(y))),
  max: (y) => planeOf(maximum(array, operandOf(y))),
  eq: (y) => planeOf(eq(array, operandOf(y))),
  lt: (y) => planeOf(lt(array, operandOf(y))),
  select: (x, y) => planeOf(where(array, operandOf(x), operandOf(y))),
  neg: () => planeOf(neg(array)),
  abs: () => planeOf(abs(array)),
  floor: () => planeOf(floor(array)),
  sqrt: () => planeOf(sqrt(array)),
});

function applied(
  { type, dtype, channels, apply }: PixelFormula,
  images: readonly NDArray[],
  numbers: Numbers,
): NDArray {
  const { shape, placement } = images[0].node;
  const pixels = images.map((image) =>
    range(image.shape[2] ?? 1).map((c) => planeOf(conformed(image.ndim === 2 ? image : channelOf(image, c), type))),
  );
  const results = apply(
    pixels,
    numbers.map((number) => planeOf(filled([], number, type, placement))),
    (x, degree) => planeOf(pow(operandOf(x), 1 / degree)),
  ) as Plane[];
  return conformed(
    stack(
      results.map(({ array }) => array),
      { axis: 2 },
    ),
    dtype,
    [shape[0], shape[1], ...channels],
  );
}

/** What `mapPixels` gives for float results. */
export function mappedPixels(formula: PixelFormula, [base, layer]: readonly NDArray[], numbers: Numbers): NDArray {
  if (!layer) return applied(formula, [base], numbers);
  const corner = numbers.slice(formula.numbers) as number[];
  const overlap = (starts: number[], { shape }: NDArray): string[] =>
    starts.map((start, axis) => `${Math.max(0, start)}:${start + shape[axis]}`);
  const inBase = overlap(corner, layer);
  const inLayer = overlap(
    corner.map((start) => -start),
    base,
  );
  const result = copy(base);
  set(result, inBase, applied(formula, [sliceOf(base, inBase), sliceOf(layer, inLayer)], numbers));
  return result;
}
