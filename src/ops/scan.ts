// Running totals along an axis, by one of a table of reductions.
import { type DType, positionTypeFor } from "../core/dtype.js";
import { primitive } from "../graph/primitive.js";
import type { ScalarType } from "../ir/kernel.js";
import { arithmetic, extreme, extremePosition, type Reducer } from "../ir/ops/reducers.js";
import { runningProduct } from "../ir/ops/wide-reducers.js";
import { planScan } from "../routines/scan/plan.js";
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
      planScan(plan, {
        name,
        shape,
        axis,
        monoid: { ...reducer, combine: reducer.append ?? reducer.combine },
        loose: plan.traits.schedule === "cpu" ? reducer.loose : undefined,
        read: (k, at, { lift } = reducer) => lift([k.read(0, at)], k.valueAt(at[axis])),
        write: (k, at, state) => k.write(at, reducer.finish(state)),
      });
    },
  }),
});
