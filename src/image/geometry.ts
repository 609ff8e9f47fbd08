// Resizing and warping: each pixel is taken from some other place in the source.
import { take } from "../array/indexing.js";
import type { NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { astype, mul, round } from "../array/operators.js";
import { record } from "../array/record.js";
import { sum } from "../array/reduce.js";
import { upload } from "../array/upload.js";
import { type DType, isFloat } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { checkChoice, checkOptions } from "../core/options.js";
import { checkShape, range, type Shape, showShape } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { broadcastCoords } from "../graph/symbolic.js";
import { view } from "../graph/views.js";
import type { ScalarType } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import {
  asStep,
  BORDER_OPTIONS,
  type BorderOptions,
  bordered,
  borderOf,
  checkNotEmpty,
  floatTypeOf,
  type Image,
  imageOf,
  resized,
  resultOf,
  step,
} from "./image.js";
import { replayed } from "./replay.js";

const { fround } = Math;
const INTERPOLATIONS = ["nearest", "bilinear", "area"] as const;

function checkSize(operation: string, image: Image, size: Shape): Shape {
  const shape = checkShape(operation, size);
  if (shape.length !== 2) throw new ShapeError(`${operation}: a size is [height, width]; got ${showShape(shape)}.`);
  checkNotEmpty(operation, image);
  return checkShape(operation, resized(image.shape, shape[0], shape[1]));
}

/** An array of places in the source, which follows from its own coordinates and some numbers. */
const places = (rule: Rule, shape: Shape, dtype: ScalarType, numbers: number[], { placement }: Image): Image =>
  asStep(record(rule, [], shape, dtype, numbers, placement));

/** The middle of each new pixel, in the source's pixels: rounded down and in range, or measured from their middles. */
const centreRule = (axis: number, whole: boolean): Rule =>
  ruleFor(`centres ${axis} ${whole}`, () => ({
    kind: "map",
    name: "resize",
    cost: 2,
    scalarTypes: ["float32", "int32"],
    indices: (at) => [at[axis]],
    emit({ indices: [index], scalars: [ratio, last] }) {
      const centre = index.cast("float32").add(0.5).mul(ratio);
      return [whole ? centre.cast("int32").min(last) : centre.sub(0.5)];
    },
  }));

const ratioOf = (from: number, to: number): number => fround(fround(from) / fround(to));

function centres(image: Image, axis: number, length: number, whole: boolean): Image {
  const from = image.shape[axis];
  const shape = axis === 0 ? [length, 1] : [1, length];
  return places(centreRule(axis, whole), shape, whole ? "int32" : "float32", [ratioOf(from, length), from - 1], image);
}

/** Inputs 1 and 2, of the shapes in `picks`, have the row and the column of each pixel. */
const pickRule = (from: Shape, picks: readonly Shape[]): Rule =>
  ruleFor(`pick pixels ${from} ${picks.join(" ")}`, () => ({
    kind: "gather",
    name: "resize",
    lengths: from.slice(0, 2),
    picks: (at) => picks.map((shape, k) => ({ input: k + 1, at: broadcastCoords(at.slice(0, 2), shape) })),
    source: (at, picked) => [...picked, ...at.slice(2)],
  }));

const pick = (image: Image, rows: Image, columns: Image, shape: Shape): Image =>
  step(pickRule(image.shape, [rows.shape, columns.shape]), [image, rows, columns], shape, image.dtype);

/** Shrinking by a whole factor is a slice, as long as float32 holds the middle of every pixel exactly. */
const isSlice = (from: number, to: number): boolean => from % to === 0 && from <= 2 ** 23;

/** Pixels with channels are picked lane by lane, which is work to do only once. Others are a plain view. */
const sliceRule = (down: number, across: number, hasChannels: boolean): Rule =>
  ruleFor(`every ${down} ${across} ${hasChannels}`, () =>
    view(
      (at) => [at[0].times(down).plus(down >> 1), at[1].times(across).plus(across >> 1), ...at.slice(2)],
      hasChannels ? { name: "resize", cost: 3, emit: ({ args }) => args[0] } : {},
    ),
  );

function nearest(image: Image, shape: Shape): Image {
  const [height, width] = image.shape;
  if (isSlice(height, shape[0]) && isSlice(width, shape[1])) {
    return step(sliceRule(height / shape[0], width / shape[1], shape.length > 2), [image], shape, image.dtype);
  }
  return pick(image, centres(image, 0, shape[0], true), centres(image, 1, shape[1], true), shape);
}

/** The pixel that a place falls in, moved on by the first number and then brought into the range up to the second. */
const pixelRule = (mirrors: boolean): Rule =>
  ruleFor(`pixel at ${mirrors}`, () => ({
    kind: "map",
    name: "sample",
    cost: mirrors ? 12 : 4,
    scalarTypes: ["float32", "int32"],
    emit({ args: [[place]], scalars: [shift, last] }) {
      const pixel = place.floor().add(shift);
      if (!mirrors) return [pixel.cast("int32").max(0).min(last)];
      const period = last.times(2).max(1);
      const phase = pixel.abs().cast("int32").rem(period);
      return [phase.min(period.minus(phase))];
    },
  }));

/** Steps from one pixel towards the next, so that a flat area stays exactly flat. Integers are truncated. */
const blendRule = (dtype: ScalarType, placeShapes: readonly Shape[]): Rule =>
  ruleFor(`blend ${dtype} ${placeShapes.join(" ")}`, () => ({
    kind: "map",
    name: "bilinear",
    cost: 16,
    reads: (at) =>
      range(6).map((input) => ({
        input,
        at: input < 4 ? at : broadcastCoords(at.slice(0, 2), placeShapes[input - 4]),
      })),
    emit({ args }) {
      const [topLeft, topRight, bottomLeft, bottomRight, y, x] = args.map(([part]) => part.cast(floatTypeOf(dtype)));
      const between = (from: Value, to: Value, place: Value): Value => {
        const share = place.sub(place.floor());
        const blend = from.add(to.sub(from).mul(share));
        // An infinite pixel makes the difference useless.
        return isFloat(dtype) ? share.eq(0).or(from.abs().eq(Infinity)).select(from, blend) : blend;
      };
      return [between(between(topLeft, topRight, x), between(bottomLeft, bottomRight, x), y).cast(dtype)];
    },
  }));

/** The source at the places `[y, x]`, which broadcast to the result's height and width. */
function sample(
  operation: string,
  source: Image,
  [y, x]: readonly Image[],
  shape: Shape,
  options: BorderOptions & { interpolation?: string },
): Image {
  const border = borderOf(operation, options);
  const rim = border === "constant" ? 1 : 0;
  const image = rim ? bordered(operation, source, 3, 3, options) : source;
  const pixels = (place: Image, axis: number, shift: number): Image =>
    step(pixelRule(border === "reflect"), [place], place.shape, "int32", [shift + rim, image.shape[axis] - 1]);
  if (options.interpolation === "nearest") return pick(image, pixels(y, 0, 0), pixels(x, 1, 0), shape);
  const [rows, columns] = [y, x].map((place, axis) => [0, 1].map((shift) => pixels(place, axis, shift)));
  const corners = rows.flatMap((row) => columns.map((column) => pick(image, row, column, shape)));
  return step(blendRule(image.dtype, [y.shape, x.shape]), [...corners, y, x], shape, image.dtype);
}

/** The mean along one axis of the source pixels under each new one, weighted by how much of each it covers. */
function areaMeans(a: NDArray, axis: number, to: number): NDArray {
  const { shape, dtype, placement } = a.node;
  const from = shape[axis];
  const taps = Math.ceil(from / to) + (from % to === 0 ? 0 : 1);
  const [indices, weights]: number[][] = [[], []];
  for (let pixel = 0; pixel < to; pixel++) {
    // In units of 1 / to of a source pixel, so that all edges are whole numbers.
    const [start, end] = [pixel * from, (pixel + 1) * from];
    for (let k = Math.floor(start / to), count = 0; count < taps; k++, count++) {
      indices.push(Math.min(k, Math.ceil(end / to) - 1));
      weights.push(Math.max(0, Math.min(end, (k + 1) * to) - Math.max(start, k * to)) / from);
    }
  }
  const table = (values: number[], type: DType, ones: number): NDArray =>
    upload({ ...fromNested(values, type), shape: [to, taps, ...Array(ones).fill(1)] }, placement);
  const covered = take(a, table(indices, "int32", 0), { axis });
  return sum(mul(covered, table(weights, dtype, shape.length - axis - 1)), { axis: axis + 1 });
}

/** Options of `resize`. */
export interface ResizeOptions extends BorderOptions {
  /** "bilinear" by default. "area" is the mean of all that a new pixel covers, which suits shrinking. */
  interpolation?: (typeof INTERPOLATIONS)[number];
}

const RESIZE_OPTIONS = ["interpolation", ...BORDER_OPTIONS];

/**
 * Scales an image to `[height, width]`.
 *
 * @example cl.image.resize(img, [240, 320], { interpolation: "area" })
 */
export function resize<D extends DType>(
  img: NDArray<D>,
  size: readonly number[],
  options: ResizeOptions = {},
): NDArray<D> {
  checkOptions("resize", options, RESIZE_OPTIONS);
  const image = imageOf("resize", img);
  borderOf("resize", options);
  if (options.interpolation === "nearest" && Array.isArray(size) && size.length === 2) {
    return replayed(`nearest ${image.dtype} ${size[0]} ${size[1]}`, image, () =>
      nearest(image, checkSize("resize", image, size)),
    );
  }
  const shape = checkSize("resize", image, size);
  const interpolation = checkChoice("resize", "interpolation", options.interpolation ?? "bilinear", INTERPOLATIONS);
  if (shape.includes(0)) return resultOf(nearest(image, shape));
  if (interpolation === "bilinear") {
    const middles = [0, 1].map((axis) => centres(image, axis, shape[axis], false));
    return resultOf(sample("resize", image, middles, shape, options));
  }
  const means = areaMeans(areaMeans(astype(img, floatTypeOf(image.dtype)), 0, shape[0]), 1, shape[1]);
  return astype(isFloat(image.dtype) ? means : round(means), img.dtype);
}

const affineRule = (): Rule =>
  ruleFor("affine", () => ({
    kind: "map",
    name: "warp",
    cost: 6,
    scalarTypes: ["float32", "float32", "float32"],
    indices: (at) => at,
    emit: ({ indices: [y, x], scalars: [perColumn, perRow, shift] }) => [
      x.cast("float32").mul(perColumn).add(y.cast("float32").mul(perRow)).add(shift),
    ],
  }));

/** Options of `warpAffine`. */
export interface WarpOptions extends BorderOptions {
  /** "bilinear" by default. "nearest" takes the pixel that a place falls in. */
  interpolation?: "nearest" | "bilinear";
  /** The result's `[height, width]`. By default the source's. */
  size?: readonly number[];
}

/**
 * Gives the pixel in column x and row y the source's value at `(a·x + b·y + c, d·x + e·y + f)`. The matrix is
 * `[[a, b, c], [d, e, f]]`, or the list `[a, d, b, e, c, f]`.
 *
 * @example cl.image.warpAffine(img, [[1, 0.2, 0], [0, 1, 0]], { border: "constant" })
 */
export function warpAffine<D extends DType>(
  img: NDArray<D>,
  matrix: readonly number[] | readonly (readonly number[])[],
  options: WarpOptions = {},
): NDArray<D> {
  checkOptions("warpAffine", options, [...RESIZE_OPTIONS, "size"]);
  checkChoice("warpAffine", "interpolation", options.interpolation ?? "bilinear", ["nearest", "bilinear"]);
  const image = imageOf("warpAffine", img);
  const shape = checkSize("warpAffine", image, options.size ?? image.shape.slice(0, 2));
  const given = fromNested(matrix, "float64");
  const numbers = [...(given.data as Float64Array)];
  if (!["2,3", "6"].includes(given.shape.join())) {
    throw new ShapeError(`warpAffine: the matrix has 2 rows of 3 numbers; got the shape ${showShape(given.shape)}.`);
  }
  const row = (k: number): number[] => range(3).map((j) => numbers[given.shape.length === 2 ? 3 * k + j : 2 * j + k]);
  const sources = [1, 0].map((k) => places(affineRule(), shape.slice(0, 2), "float32", row(k), image));
  return resultOf(sample("warpAffine", image, sources, shape, options));
}
