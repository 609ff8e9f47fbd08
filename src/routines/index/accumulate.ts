// Adds rows of values into the rows of a target that indices name. A small target would be fought over, so it is kept
// in several copies, each for one task or group, which are summed afterwards.
import type { NDArray } from "../../array/ndarray.js";
import { astype } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { sum } from "../../array/reduce.js";
import { reshape } from "../../array/reshape.js";
import { forEachUnit, groupSizeFor, lanesFor } from "../../codegen/launch.js";
import { bytesOf, type DType, isSigned, partCount, partOf } from "../../core/dtype.js";
import { localBudget, type Traits } from "../../device/backend.js";
import type { FaultExplainer } from "../../device/faults.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { type Rule, ruleFor } from "../../graph/rule.js";
import { type Index, unflatten } from "../../graph/symbolic.js";
import { atomicAccumulate } from "../../ir/atomics.js";
import type { Memory } from "../../ir/kernel.js";
import { add } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";

/** What an operation makes of indices outside its target. */
export interface Indexing {
  readonly name: string;
  readonly negativesCountBack: boolean;
  /** Without it, such indices are passed over. */
  explain?(index: bigint, length: number): Error;
}

const MAX_COPIES = { cpu: 16, gpu: 1024 };
/** A copy is worth having if it takes at least this many values, and this many for each of its own elements. */
const MIN_VALUES_PER_COPY = { cpu: 2 ** 15, gpu: 2 ** 12 };
const MIN_VALUES_PER_ELEMENT = 4;
/** A group's copy has one of these sizes, in bytes of local memory. */
const LOCAL_SIZES = [2 ** 12, 2 ** 15];

const localSizeFor = (traits: Traits, bytes: number): number | undefined =>
  LOCAL_SIZES.map((size) => Math.min(size, localBudget(traits.localMemoryBytes))).find((size) => size >= bytes);

/** Whether items add into a shared copy. Otherwise one task or item has each copy to itself. */
const usesAtomics = ({ schedule, atomics64 }: Traits, dtype: DType): boolean =>
  schedule === "gpu" && (atomics64 || partOf(dtype) !== "float64");

function copiesFor(traits: Traits, target: NDArray, values: number): number {
  if (usesAtomics(traits, target.dtype) && !localSizeFor(traits, target.size * bytesOf(target.dtype))) return 1;
  const perCopy = Math.max(MIN_VALUES_PER_COPY[traits.schedule], MIN_VALUES_PER_ELEMENT * target.size);
  return Math.max(1, Math.min(MAX_COPIES[traits.schedule], Math.floor(values / perCopy)));
}

/** Calls `body` with the target's row for one row of values, if there is such a row. */
function withRow(
  k: RoutineKernel,
  indexing: Indexing,
  source: Index,
  length: number,
  body: (row: Value) => void,
): void {
  const [given] = k.read(1, [source]);
  const wide = bytesOf(given.type) === 8 || k.indexType === "int64";
  const [signed, unsigned] = wide ? (["int64", "uint64"] as const) : (["int32", "uint32"] as const);
  const [index, rows] = [given, ...k.sizes(length)].map((value) => value.cast(signed));
  const row = indexing.negativesCountBack && isSigned(given.type) ? index.lt(0).select(index.add(rows), index) : index;
  const inside = row.cast(unsigned).lt(rows.cast(unsigned));
  if (indexing.explain) k.fail(inside.not(), given);
  k.b.if(inside, () => body(row.cast(k.indexType)));
}

function addInOrder(plan: RoutinePlan, indexing: Indexing): void {
  const result = plan.result();
  const [copies, length, width] = result.shape;
  const [count] = plan.inputs[1].shape;
  const widest = lanesFor(plan.traits, [result.dtype], 1);
  const lanes = width % widest === 0 ? widest : 1;
  forEachUnit(plan, { name: indexing.name, count: copies, work: 16 * count * width }, (k, copy) => {
    const { b } = k;
    k.memory(result, "write");
    const [share, end, columns] = k.sizes(Math.ceil(count / copies), count, width);
    b.for(copy.times(share), copy.plus(1).times(share).min(end), 1, (position) => {
      const source = k.index(position, count);
      withRow(k, indexing, source, length, (row) => {
        const addAt = (first: Value): void => {
          const column = k.index(first, width, { count: lanes, multipleOf: lanes });
          const at = [k.index(copy, copies), k.index(row, length), column];
          k.store(result, at, add(k.load(result, at), k.read(2, [source, column])));
        };
        if (width === lanes) addAt(row.like(0));
        else b.for(0, columns, lanes, addAt);
      });
    });
  });
}

function addAtomically(plan: RoutinePlan, indexing: Indexing): void {
  const { traits } = plan;
  const result = plan.result();
  const [copies, length, width] = result.shape;
  const [count] = plan.inputs[1].shape;
  const parts = partCount(result.dtype);
  const addValue = (k: RoutineKernel, memory: Memory, position: Value): void => {
    const [source, column] = unflatten(k.index(position, count * width), [count, width]);
    withRow(k, indexing, source, length, (row) => {
      const first = row.times(k.sizes(width)[0]).plus(k.valueAt(column)).times(parts);
      for (const [part, value] of k.read(2, [source, column]).entries())
        atomicAccumulate(k.b, traits, memory, first.plus(part), value);
    });
  };
  const localBytes = localSizeFor(traits, length * width * bytesOf(result.dtype));
  if (copies === 1 || !localBytes) {
    const units = { name: indexing.name, count: count * width, work: 0 };
    forEachUnit(plan, units, (k, position) => addValue(k, k.memory(result, "write"), position));
    return;
  }
  const groupSize = groupSizeFor(traits);
  plan.kernel(indexing.name, groupSize, (k) => {
    const { b, indexType } = k;
    const type = partOf(result.dtype);
    const [memory, own] = [k.memory(result, "write"), b.scratch("local", type, localBytes / bytesOf(type))];
    const [size, end, stride] = k.sizes(length * width * parts, count * width, copies * groupSize);
    const [item, first] = [b.localId().cast(indexType), b.groupId().cast(indexType).times(size)];
    b.for(item, size, groupSize, (position) => b.store(own, position, b.load(memory, first.plus(position))));
    b.barrier();
    b.for(b.globalId(0, indexType), end, stride, (position) => addValue(k, own, position));
    b.barrier();
    b.for(item, size, groupSize, (position) => b.store(memory, first.plus(position), b.load(own, position)));
  })(copies);
}

function accumulateRule(indexing: Indexing, length: number, copies: number): Rule {
  const { name, explain } = indexing;
  const explainFault: FaultExplainer | undefined = explain && ((_, index) => explain(index, length));
  return ruleFor(`accumulate ${name} ${length} ${copies}`, () => ({
    kind: "routine",
    name,
    readCounts: [copies, 1, 1],
    explainFault,
    plan(plan): void {
      plan.forEach("copy", plan.result().shape, (k, at) => {
        const isFirst = k.valueAt(at[0]).eq(0);
        const start = k.read(0, at.slice(1)).map((part) => isFirst.select(part, 0));
        k.store(plan.result(), at, start);
      });
      (usesAtomics(plan.traits, plan.result().dtype) ? addAtomically : addInOrder)(plan, indexing);
    },
  }));
}

/**
 * `target`, of shape `[length, width]`, with each row of `values` added to the row that its index names. Both have one
 * dtype, of 32 bits or more, and neither is empty.
 */
export function accumulate<D extends DType>(
  indexing: Indexing,
  target: NDArray<D>,
  indices: NDArray,
  values: NDArray<D>,
): NDArray<D> {
  const { shape, dtype } = target;
  const copies = copiesFor(target.device.traits, target, values.size);
  const inputs = [target.node, indices.node, values.node];
  const partial = record(accumulateRule(indexing, shape[0], copies), inputs, [copies, ...shape], dtype);
  const total = copies === 1 ? reshape(partial, shape) : astype(sum(partial, { axis: 0 }), dtype);
  partial.forget();
  return total;
}
