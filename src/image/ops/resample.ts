// One pass of a separable resize. It sees the image as [outer, length, inner], and gives the middle axis a new length.
// Every size is an argument of its kernels, so a new size compiles nothing.

import { forEachUnit } from "../../codegen/launch.js";
import { isFloat } from "../../core/dtype.js";
import { range, sizeOf } from "../../core/shape.js";
import { primitive } from "../../graph/primitive.js";
import type { RoutinePlan } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import { MAX_LANES, type ScalarType } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { floatTypeOf } from "../pixel-types.js";
import { unpremultiply } from "./premultiply.js";
import { blockedSum, type Filter, planWeights, type Scaling } from "./resample-weights.js";
import { type Rounding, roundToPixel } from "./to-pixels.js";

export interface ResamplePass {
  readonly axis: number;
  readonly scaling: Scaling;
  readonly dtype: ScalarType;
  readonly filter: Filter;
  /** The pixels of border that the input has at each end of the axis. */
  readonly margin: number;
  readonly premultiplies: boolean;
  readonly unpremultiplies: boolean;
  readonly rounding: Rounding;
  /** If given, floats are clipped to the range from 0 to this white. */
  readonly clipsAt?: number;
}

/** The elements that are summed together, since they share their weights: `rows` by `vectors` vectors of `lanes`. */
interface Tile {
  readonly rows: number;
  readonly vectors: number;
  readonly lanes: number;
}

/** On a CPU, a unit of work has about this many tiles, which hides the divisions that find its place. */
const TILES_PER_UNIT = 256;

function tileOf(axis: number, inner: number, onGpu: boolean): Tile {
  const rows = axis === 1 && !onGpu ? 4 : 1;
  if (inner === 3) return { rows, vectors: 3, lanes: 1 };
  const lanes = [onGpu ? 4 : MAX_LANES, 4, 2].find((count) => count <= inner) ?? 1;
  return { rows: lanes === MAX_LANES ? 1 : rows, vectors: 1, lanes };
}

/** For a vector of whole pixels: each colour's alpha, and 1 in the place of alpha itself. */
function alphaFactors(b: Builder, pixels: Value, channels: number): Value {
  const { lanes, type } = pixels;
  const last = channels - 1;
  const picks = range(lanes).map((lane) => (lane % channels === last ? lanes + lane : lane - (lane % channels) + last));
  return pixels.shuffle(picks, b.constant(type, 1, lanes));
}

/** Colours that have been multiplied by alpha reach up to the square of white. */
function clipped(b: Builder, pixels: Value, white: number, channels?: number): Value {
  const whites = b.constant(pixels.type, white, pixels.lanes);
  return pixels.max(0).min(channels ? whites.mul(alphaFactors(b, whites, channels)) : whites);
}

function planPass(
  plan: RoutinePlan,
  { axis, scaling, dtype, filter, margin, premultiplies, unpremultiplies, rounding, clipsAt }: ResamplePass,
): void {
  const [source, target] = [plan.input(0), plan.result()];
  const [length, to, channels] = [source.shape[axis], scaling.count, source.shape[2]];
  const [outer, inner] = [sizeOf(source.shape.slice(0, axis)), sizeOf(source.shape.slice(axis + 1))];
  const type = floatTypeOf(source.dtype);
  const { windows, weights, taps, block } = planWeights(plan, filter, length - 2 * margin, scaling, margin, type);

  const onGpu = plan.traits.schedule === "gpu";
  const { rows, vectors, lanes } = tileOf(axis, inner, onGpu);
  const width = vectors * lanes;
  // A CPU sums a pixel of three channels fastest as four lanes. The spare one is ahead of it, or in the first row behind
  // it, so it lies in the image if there is a second row. Floats between two passes may have none, and would need a variant.
  const hasSpare = vectors === 3 && rows > 1 && outer > 1 && !isFloat(source.dtype);
  const summedLanes = hasSpare ? 4 : lanes;
  const tiles = Math.ceil(inner / width);
  const tilesPerUnit = onGpu ? 1 : Math.min(tiles, TILES_PER_UNIT);
  const pixelsPerUnit = onGpu ? 1 : Math.floor(TILES_PER_UNIT / tilesPerUnit);
  const grid = [Math.ceil(outer / rows), Math.ceil(to / pixelsPerUnit), Math.ceil(tiles / tilesPerUnit)];

  forEachUnit(plan, { name: "resize", count: sizeOf(grid), work: 2 * outer * to * inner * taps }, (k, unit) => {
    const { b } = k;
    const [lastRow, fromSize, toSize, innerSize] = k.sizes(outer - 1, length, to, inner);
    const [pitch, blockLength, pixelUnits, tileUnits] = k.sizes(taps, block, grid[1], grid[2]);
    const [pixelCount, elementCount] = k.sizes(pixelsPerUnit, tilesPerUnit * width);
    const [input, output] = [k.memory(source, "read"), k.memory(target, "write")];
    const line = unit.div(tileUnits);
    const [firstPixel, firstElement] = [
      line.rem(pixelUnits).times(pixelCount),
      unit.rem(tileUnits).times(elementCount),
    ];
    // A tile that would pass an end moves back, and computes some elements a second time.
    const ownRows = range(rows).map((row) => line.div(pixelUnits).times(rows).plus(row).min(lastRow));
    const offsetsIn = (size: Value): Value[] =>
      ownRows.flatMap((row) => {
        const start = row.times(size).times(innerSize);
        return range(vectors).map((vector) => start.plus(vector * lanes));
      });
    const inputOffsets = hasSpare
      ? ownRows.map((row) => row.times(fromSize).times(innerSize).minus(row.min(1)))
      : offsetsIn(fromSize);
    const outputOffsets = offsetsIn(toSize);
    const zeros = inputOffsets.map(() => b.constant(type, 0, summedLanes));
    const withoutSpare = (sum: Value, n: number): Value[] =>
      range(3).map((lane) => ownRows[n].eq(0).select(sum.lane(lane), sum.lane(lane + 1)));

    const resampleTile = (pixel: Value, element: Value): void => {
      const [first, count] = [0, 1].map((part) =>
        b.load(k.memory(windows, "read"), pixel.times(2).plus(part), { early: true }).cast(k.indexType),
      );
      const sums = blockedSum(b, count, blockLength, zeros, (tap) => {
        const weight = b.load(k.memory(weights, "read"), pixel.times(pitch).plus(tap));
        const at = first.plus(tap).times(innerSize).plus(element);
        return inputOffsets.map((offset) => {
          const values = b.load(input, at.plus(offset), { lanes: summedLanes }).cast(type);
          return (premultiplies ? values.mul(alphaFactors(b, values, channels)) : values).mul(weight);
        });
      });
      for (const [n, sum] of (hasSpare ? sums.flatMap(withoutSpare) : sums).entries()) {
        const own = clipsAt ? clipped(b, sum, clipsAt, premultiplies ? channels : undefined) : sum;
        const values = unpremultiplies ? unpremultiply(own, alphaFactors(b, own, channels)) : own;
        const at = pixel.times(innerSize).plus(element).plus(outputOffsets[n]);
        b.store(output, at, roundToPixel(values, dtype, rounding));
      }
    };
    b.for(firstPixel, firstPixel.plus(pixelCount).min(toSize), 1, (pixel) =>
      b.for(firstElement, firstElement.plus(elementCount).min(innerSize), width, (element) =>
        resampleTile(pixel, element.min(innerSize.minus(width))),
      ),
    );
  });
}

export const resample = primitive<ResamplePass>({
  name: "resample",
  kind: "routine",
  type: ([{ shape }], { axis, scaling, dtype }) => ({ shape: shape.with(axis, scaling.count), dtype }),
  lower: (_, pass) => ({ kind: "routine", name: "resize", plan: (plan) => planPass(plan, pass) }),
});
