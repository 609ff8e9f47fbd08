// Reads an image at any places: the nearest pixel, or a blend of the four around.
import { record } from "../array/record.js";
import { type FloatDType, isFloat } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { checkShape, range, type Shape, showShape } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { broadcastCoords } from "../graph/symbolic.js";
import type { ScalarType } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import { isRgba, usesAlpha, withAlpha } from "./alpha.js";
import { asStep, bordered, borderOf, checkNotEmpty, floatTypeOf, type Image, resized, step } from "./image.js";
import { type Rounding, roundAsArm, roundingOf } from "./rounding.js";
import type { MeanOptions } from "./window.js";

/** The shape of `image` at another `[height, width]`. */
export function checkSize(operation: string, image: Image, size: Shape): Shape {
  const shape = checkShape(operation, size);
  if (shape.length !== 2) throw new ShapeError(`${operation}: a size is [height, width]; got ${showShape(shape)}.`);
  checkNotEmpty(operation, image);
  return checkShape(operation, resized(image.shape, shape[0], shape[1]));
}

/** The type of positions in an image. Arm's bits need float32. */
export const placeTypeOf = ({ dtype }: Image): FloatDType => (dtype === "float64" ? dtype : "float32");

/** An array of places in the source, which follows from its own coordinates and some numbers. */
export const places = (rule: Rule, shape: Shape, dtype: ScalarType, numbers: number[], { placement }: Image): Image =>
  asStep(record(rule, [], shape, dtype, numbers, placement));

/** Inputs 1 and 2, of the shapes in `picks`, have the row and the column of each pixel. */
const pickRule = (from: Shape, picks: readonly Shape[]): Rule =>
  ruleFor(`pick pixels ${from} ${picks.join(" ")}`, () => ({
    kind: "gather",
    name: "resize",
    lengths: from.slice(0, 2),
    picks: (at) => picks.map((shape, k) => ({ input: k + 1, at: broadcastCoords(at.slice(0, 2), shape) })),
    source: (at, picked) => [...picked, ...at.slice(2)],
  }));

export const pick = (image: Image, rows: Image, columns: Image, shape: Shape): Image =>
  step(pickRule(image.shape, [rows.shape, columns.shape]), [image, rows, columns], shape, image.dtype);

/** The index of the pixel that a place falls in, plus `shift`, clamped or mirrored into the range from 0 to `last`. */
const pixelRule = (mirrors: boolean, placeType: ScalarType): Rule =>
  ruleFor(`pixel at ${mirrors} ${placeType}`, () => ({
    kind: "map",
    name: "sample",
    cost: mirrors ? 12 : 4,
    scalarTypes: [placeType, "int32"],
    emit({ args: [[place]], scalars: [shift, last] }) {
      const pixel = place.floor().add(shift);
      if (!mirrors) return [pixel.cast("int32").max(0).min(last)];
      const period = last.times(2).max(1);
      const phase = pixel.abs().cast("int32").rem(period);
      return [phase.min(period.minus(phase))];
    },
  }));

/** Steps from one pixel towards the next, so that a flat area stays exactly flat. */
const blendRule = (dtype: ScalarType, placeShapes: readonly Shape[], rounding: Rounding): Rule =>
  ruleFor(`blend ${dtype} ${placeShapes.join(" ")} ${rounding}`, () => ({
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
        if (!isFloat(dtype)) return blend;
        // The difference is useless if it overflows, or if a pixel is infinite.
        const weighted = from.mul(share.neg().add(1)).add(to.mul(share));
        return share.eq(0).select(from, blend.isFinite().select(blend, weighted));
      };
      return [
        roundAsArm(between(between(topLeft, topRight, x), between(bottomLeft, bottomRight, x), y), dtype, rounding),
      ];
    },
  }));

/** The source at the places `[y, x]`, which broadcast to the result's height and width. */
export function sample(
  operation: string,
  source: Image,
  [y, x]: readonly Image[],
  shape: Shape,
  options: MeanOptions & { interpolation?: string },
): Image {
  const [border, rounding] = [borderOf(operation, options), roundingOf(operation, options)];
  const alpha = usesAlpha(operation, source, options, isRgba(source));
  const margin = border === "constant" ? 1 : 0;
  const padded = margin ? bordered(operation, source, 3, 3, options) : source;
  const rule = pixelRule(border === "reflect", y.dtype);
  const pixels = (place: Image, axis: number, shift: number): Image =>
    step(rule, [place], place.shape, "int32", [shift + margin, padded.shape[axis] - 1]);
  if (options.interpolation === "nearest") return pick(padded, pixels(y, 0, 0), pixels(x, 1, 0), shape);
  const [rows, columns] = [y, x].map((place, axis) => [0, 1].map((shift) => pixels(place, axis, shift)));
  const blend = (image: Image): Image => {
    const corners = rows.flatMap((row) => columns.map((column) => pick(image, row, column, shape)));
    return step(blendRule(image.dtype, [y.shape, x.shape], rounding), [...corners, y, x], shape, image.dtype);
  };
  return alpha ? withAlpha(padded, source.dtype, rounding, blend) : blend(padded);
}
