// Running totals along an axis, by one of a table of reductions.

import { type Monoid, Total } from "../codegen/accumulator.js";
import { rounds } from "../codegen/fixed-order.js";
import { type DType, positionTypeFor } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { type Shape, sizeOf } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import { primitive } from "../graph/primitive.js";
import { instruction, partOf } from "../graph/tape.js";
import type { ScalarType } from "../ir/kernel.js";
import { arithmetic, extreme, extremePosition, type Reducer } from "../ir/ops/reducers.js";
import { runningProduct } from "../ir/ops/wide-reducers.js";
import { planScan, planWalks } from "../routines/scan/plan.js";
import { sumOf } from "./reduce.js";

/** Starts from -0, which is the float that changes no other. */
function runningSum(dtype: DType): Reducer {
  const reducer = arithmetic("sum", dtype);
  return { ...reducer, identity: reducer.identity.map(() => -0) };
}

interface Cumulative {
  dtype(input: DType): DType;
  reducer(input: DType, position: ScalarType): Reducer;
}

const TABLE = {
  cumsum: { dtype: sumOf, reducer: (dtype) => runningSum(sumOf(dtype)) },
  cumprod: { dtype: sumOf, reducer: (dtype) => runningProduct(sumOf(dtype)) },
  cummin: { dtype: (dtype) => dtype, reducer: (dtype) => extreme("min", dtype) },
  cummax: { dtype: (dtype) => dtype, reducer: (dtype) => extreme("max", dtype) },
  cumargmin: { dtype: () => "int64", reducer: (dtype, position) => extremePosition("min", dtype, position) },
  cumargmax: { dtype: () => "int64", reducer: (dtype, position) => extremePosition("max", dtype, position) },
} satisfies Record<string, Cumulative>;

export type ScanName = keyof typeof TABLE;

const SCANS: Readonly<Record<ScanName, Cumulative>> = TABLE;

/** Up to these sizes, one item takes a whole line. That has the same bits in both tiers, so only shapes decide. */
const SHORT = { cpu: { length: 2 ** 12, size: 2 ** 12 }, gpu: { length: 2 ** 7, size: 2 ** 14 } };

const isShort = ({ schedule }: Traits, shape: Shape, axis: number): boolean =>
  shape[axis] <= SHORT[schedule].length && sizeOf(shape) <= SHORT[schedule].size;

const monoidOf = (reducer: Reducer): Monoid => ({ ...reducer, combine: reducer.append ?? reducer.combine });

/** The scalars are the length, and the strides along the line of the result and of the input. */
const walking = memo((name: ScanName, dtype: DType) =>
  instruction({
    name,
    dtypes: [SCANS[name].dtype(dtype), dtype],
    scalarTypes: ["int32", "int64", "int64"],
    needs: "places",
    run({ b, read, write, scalars: [length, ...strides] }) {
      const reducer = SCANS[name].reducer(dtype, "int32");
      const total = new Total(b, monoidOf(reducer));
      b.for(0, length, 1, (position) => {
        const [to, from] = strides.map((stride) => position.cast("int64").mul(stride));
        total.add(reducer.lift([read(1, from)], position));
        write(reducer.finish(total.state), to);
      });
    },
  }),
);

export const scan = primitive<{ readonly name: ScanName; readonly axis: number }>({
  name: "scan",
  kind: "routine",
  type: ([{ shape, dtype }], { name }) => ({ shape, dtype: SCANS[name].dtype(dtype) }),
  lower: ([{ shape, dtype }], { name, axis }) => ({
    kind: "routine",
    name,
    readCounts: [1.5],
    streams: true,
    plan(plan): void {
      const reducer = SCANS[name].reducer(dtype, positionTypeFor(shape[axis]));
      (rounds(reducer) && isShort(plan.traits, shape, axis) ? planWalks : planScan)(plan, {
        name,
        shape,
        axis,
        monoid: monoidOf(reducer),
        loose: plan.traits.schedule === "cpu" ? reducer.loose : undefined,
        read: (k, at, { lift } = reducer) => lift([k.read(0, at)], k.valueAt(at[axis])),
        write: (k, at, state) => k.write(at, reducer.finish(state)),
      });
    },
  }),
  positions: ({ shape, size, params, placement }) =>
    isShort(placement.device.traits, shape, params.axis) ? size : Infinity,
  interpret(tape, { shape, params: { name, axis } }) {
    const arrays = [tape.result(), tape.input(0)];
    const starts = arrays.map((array) => partOf(array, axis, 0, 1));
    const strides = arrays.map((array) => array.strides[axis]);
    tape.emit(walking(name, arrays[1].dtype), starts[0].shape, starts, [shape[axis], ...strides]);
    return arrays[0];
  },
});
