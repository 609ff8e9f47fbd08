// Running sums, products and extremes along an axis, and differences.
import type { AxisOptions } from "../../array/indexing.js";
import { addMethods, type Method, type NDArray, nodeOf } from "../../array/ndarray.js";
import { ne, sub } from "../../array/operators.js";
import { record, recordReshape } from "../../array/record.js";
import { sumOf } from "../../array/reduce.js";
import { sliceOf } from "../../array/selection.js";
import { type DType, positionTypeFor } from "../../core/dtype.js";
import type { SumOf } from "../../core/dtype-types.js";
import { checkOptions, checkWhole } from "../../core/options.js";
import { checkAxis } from "../../core/shape.js";
import { type Rule, ruleFor } from "../../graph/rule.js";
import type { ScalarType } from "../../ir/kernel.js";
import { arithmetic, extreme, extremePosition, type Reducer } from "../../ir/ops/reducers.js";
import { product } from "../../ir/ops/wide-reducers.js";
import { planScan } from "./plan.js";

/** Starts from -0, which is the float that changes no other. */
function runningSum(dtype: DType): Reducer {
  const reducer = arithmetic("sum", dtype);
  return { ...reducer, identity: reducer.identity.map(() => -0) };
}

interface Cumulative {
  dtype(input: DType): DType;
  reducer(input: DType, position: ScalarType): Reducer;
}

const SCANS = {
  cumsum: { dtype: sumOf, reducer: (dtype) => runningSum(sumOf(dtype)) },
  cumprod: { dtype: sumOf, reducer: (dtype) => product(sumOf(dtype)) },
  cummin: { dtype: (dtype) => dtype, reducer: (dtype) => extreme("min", dtype) },
  cummax: { dtype: (dtype) => dtype, reducer: (dtype) => extreme("max", dtype) },
  cumargmin: { dtype: () => "int64", reducer: (dtype, position) => extremePosition("min", dtype, position) },
  cumargmax: { dtype: () => "int64", reducer: (dtype, position) => extremePosition("max", dtype, position) },
} satisfies Record<string, Cumulative>;

type ScanName = keyof typeof SCANS;

const scanRule = (name: ScanName, axis: number): Rule =>
  ruleFor(`${name} ${axis}`, () => ({
    kind: "routine",
    name,
    readCounts: [1.5],
    streams: true,
    plan(plan): void {
      const [{ shape, dtype }] = plan.inputs;
      const reducer = (SCANS[name] as Cumulative).reducer(dtype, positionTypeFor(shape[axis]));
      planScan(plan, {
        name,
        shape,
        axis,
        monoid: { ...reducer, combine: reducer.append ?? reducer.combine },
        read: (k, at) => reducer.lift([k.read(0, at)], k.valueAt(at[axis])),
        write: (k, at, state) => k.write(at, reducer.finish(state)),
      });
    },
  }));

function scanning(name: ScanName): (a: NDArray, options?: AxisOptions) => NDArray {
  return (a, options = {}) => {
    checkOptions(name, options, ["axis"]);
    const given = nodeOf(name, a);
    const flat = options.axis === undefined ? given.shape.length !== 1 : given.shape.length === 0;
    const node = flat ? recordReshape(given, [given.size]).node : given;
    const axis = checkAxis(name, options.axis ?? 0, node.shape.length);
    return record(scanRule(name, axis), [node], node.shape, SCANS[name].dtype(node.dtype));
  };
}

/** What each scan gives for elements of `D`. Without an axis, it runs over the flattened array. */
interface Results<D extends DType> {
  /** The running sum. Integers are added in 64 bits. The error of a float sum doesn't grow with its length. */
  cumsum: SumOf<D>;
  /** The running product. Integers are multiplied in 64 bits. */
  cumprod: SumOf<D>;
  /** The least element so far, or NaN from the first one on. */
  cummin: D;
  /** The greatest element so far, or NaN from the first one on. */
  cummax: D;
  /** The first position of the least element so far, or of a NaN. */
  cumargmin: "int64";
  /** The first position of the greatest element so far, or of a NaN. */
  cumargmax: "int64";
}

type Functions = {
  [Name in keyof Results<DType>]: <D extends DType>(a: NDArray<D>, options?: AxisOptions) => NDArray<Results<D>[Name]>;
};
type Methods = {
  [Name in keyof Results<DType>]: <D extends DType>(
    this: NDArray<D>,
    options?: AxisOptions,
  ) => NDArray<Results<D>[Name]>;
};

const functions = Object.fromEntries(Object.keys(SCANS).map((name) => [name, scanning(name as ScanName)]));

export const { cumsum, cumprod, cummin, cummax, cumargmin, cumargmax } = functions as unknown as Functions;

/** Options of `diff`. */
export interface DiffOptions extends AxisOptions {
  /** How many times to take differences. 1 by default. */
  n?: number;
}

/** Each element less the one before it along an axis, by default the last. For bools, whether the two differ. */
export function diff<D extends DType>(a: NDArray<D>, options: DiffOptions = {}): NDArray<D> {
  checkOptions("diff", options, ["axis", "n"]);
  const node = nodeOf("diff", a);
  const axis = checkAxis("diff", options.axis ?? -1, node.shape.length);
  const ahead = Array(axis).fill(":");
  const n = checkWhole("diff", "n", options.n ?? 1, 0);
  if (n >= node.shape[axis]) return sliceOf(a, [...ahead, ":0"]) as NDArray<D>;
  let result: NDArray = recordReshape(node, node.shape);
  for (let left = n; left > 0; left--) {
    const [later, earlier] = ["1:", ":-1"].map((part) => sliceOf(result, [...ahead, part]));
    result = a.dtype === "bool" ? ne(later, earlier) : sub(later, earlier);
  }
  return result as NDArray<D>;
}

declare module "../../array/ndarray.js" {
  interface NDArray<D> extends Methods {
    diff: Method<typeof diff<D>>;
  }
}
addMethods({ ...functions, diff });
