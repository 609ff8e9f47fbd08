// Computes the channels of each pixel together, from all its channels in the input. A second input is a layer: the
// formula gets its pixel too, and where it doesn't reach, the first input stays as it is.

import { inRuns, type Run } from "../../codegen/vector-loops.js";
import type { FloatDType } from "../../core/dtype.js";
import { range, type Shape } from "../../core/shape.js";
import { type Identified, primitive } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Coords } from "../../graph/symbolic.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { forEachPiece, inRow, LIGHT_PRODUCERS } from "./pieces.js";
import { rootOf } from "./root.js";
import { roundToPixel } from "./to-pixels.js";

type Operand = Real | number | bigint;

/** What a formula computes with: values of the IR in a kernel, and whole arrays for a derivative. */
export interface Real {
  add(y: Operand): Real;
  sub(y: Operand): Real;
  mul(y: Operand): Real;
  div(y: Operand): Real;
  min(y: Operand): Real;
  max(y: Operand): Real;
  eq(y: Operand): Real;
  lt(y: Operand): Real;
  select(whenTrue: Operand, whenFalse: Operand): Real;
  neg(): Real;
  abs(): Real;
  floor(): Real;
  sqrt(): Real;
}

/** The root of a positive number. */
export type Root = (x: Real, degree: number) => Real;

export interface PixelFormula extends Identified {
  readonly name: string;
  /** In additions, for each pixel. */
  readonly cost: number;
  /** What it computes in. Integer results are rounded to the nearest. */
  readonly type: FloatDType;
  readonly dtype: ScalarType;
  /** The result's shape after its height and width. */
  readonly channels: Shape;
  /** How many of the node's numbers it takes. With a layer, the row and column of its corner follow. */
  readonly numbers: number;
  /** From the channels of each input to those of the result. */
  apply(pixels: readonly (readonly Real[])[], numbers: readonly Real[], root: Root): Real[];
}

const GPU_LANES = 4;

/** A run of pixels lies in memory as one vector for each channel, though with the channels mixed. */
function vectorsOf(k: RoutineKernel, shape: Shape, row: Value, { first, lanes }: Run): Coords[] {
  const channels = shape[2] ?? 1;
  return range(channels).map((vector) =>
    inRow(k, shape, row, { first: first.times(channels).plus(vector * (lanes?.count ?? 1)), lanes }),
  );
}

/** Transposes a matrix of so many rows, whose elements are the lanes of the vectors, laid end to end. */
function transposed(vectors: readonly Value[], lanes: number, rows: number): readonly Value[] {
  if (lanes === 1 || vectors.length === 1) return vectors;
  const [first, ...rest] = vectors.map((vector) => vector.splat(lanes));
  const source = (n: number): number => (n % rows) * ((vectors.length * lanes) / rows) + Math.floor(n / rows);
  return vectors.map((_, n) =>
    first.shuffle(
      range(lanes).map((lane) => source(n * lanes + lane)),
      ...rest,
    ),
  );
}

function planPixels(plan: RoutinePlan, formula: PixelFormula): void {
  const { name, cost, type, dtype, channels, numbers } = formula;
  const [base, layer] = plan.inputs;
  const shape = [...base.shape.slice(0, 2), ...channels];
  forEachPiece(plan, { name, shape, cost, perItem: GPU_LANES }, (k, { row, start, end, lanes }) => {
    const { b } = k;
    const [top, left] = k.scalars.slice(numbers).map((offset) => offset.cast(k.indexType));
    const read = (input: number, y: Value, run: Run): Value[] =>
      vectorsOf(k, plan.inputs[input].shape, y, run).map((at) => k.read(input, at)[0]);
    const write = (run: Run, vectors: readonly Value[]): void => {
      for (const [n, at] of vectorsOf(k, shape, row, run).entries()) k.write(at, [vectors[n]]);
    };
    const compute = (run: Run): void => {
      const count = run.lanes?.count ?? 1;
      const inputs = [read(0, row, run)];
      if (layer) inputs.push(read(1, row.minus(top), { ...run, first: run.first.minus(left) }));
      const pixels = inputs.map((vectors) => transposed(vectors, count, count).map((channel) => channel.cast(type)));
      const results = formula.apply(pixels, k.scalars.slice(0, numbers), (x, degree) =>
        rootOf(x as Value, degree),
      ) as Value[];
      write(
        run,
        transposed(
          results.map((result) => roundToPixel(result, dtype, "nearest")),
          count,
          results.length,
        ),
      );
    };
    if (!layer) return inRuns(b, start, end, lanes, compute);
    const [height, width] = k.sizes(layer.shape[0], layer.shape[1]);
    const isCovered = row.ge(top).and(row.minus(top).lt(height));
    const [from, to] = [left, left.plus(width)].map((column) => isCovered.select(column.max(start).min(end), end));
    const keep = (run: Run): void => write(run, read(0, row, run));
    inRuns(b, start, from, lanes, keep);
    inRuns(b, from, to, lanes, compute);
    inRuns(b, to, end, lanes, keep);
  });
}

export const mapPixels = primitive<PixelFormula>({
  name: "mapPixels",
  kind: "routine",
  type: ([{ shape }], { channels, dtype }) => ({ shape: [shape[0], shape[1], ...channels], dtype }),
  lower: (inputs, formula) => ({
    kind: "routine",
    name: formula.name,
    scalarTypes: [...Array(formula.numbers).fill(formula.type), ...(inputs.length > 1 ? ["int32", "int32"] : [])],
    readCounts: inputs.map(() => LIGHT_PRODUCERS),
    streams: true,
    plan: (plan) => planPixels(plan, formula),
  }),
});
