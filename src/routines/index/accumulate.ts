// Adds rows of values into the rows of a target that indices name. A small target would be fought over, so it is kept
// in several copies, each for one task or group, which are summed afterwards.
import { forEachUnit, groupSizeFor, lanesFor } from "../../codegen/launch.js";
import { bytesOf, type DType, partCount, partOf } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import { localBudget, type Traits } from "../../device/backend.js";
import type { ArrayType } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { type Index, unflatten } from "../../graph/symbolic.js";
import { atomicAccumulate } from "../../ir/atomics.js";
import type { Memory } from "../../ir/kernel.js";
import { add } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";

export interface Accumulation {
  /** Shown in kernels' names. */
  readonly name: string;
  readonly copies: number;
  /** Whether a position may be -1, which passes its row over. All others are in range. */
  readonly skips: boolean;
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

export function copiesFor(traits: Traits, target: ArrayType, values: number): number {
  const size = sizeOf(target.shape);
  if (usesAtomics(traits, target.dtype) && !localSizeFor(traits, size * bytesOf(target.dtype))) return 1;
  const perCopy = Math.max(MIN_VALUES_PER_COPY[traits.schedule], MIN_VALUES_PER_ELEMENT * size);
  return Math.max(1, Math.min(MAX_COPIES[traits.schedule], Math.floor(values / perCopy)));
}

/** Calls `body` with the target's row for one row of values, unless that is passed over. */
function withRow(k: RoutineKernel, { skips }: Accumulation, source: Index, body: (row: Value) => void): void {
  const row = k.read(1, [source])[0].cast(k.indexType);
  if (skips) k.b.if(row.ge(0), () => body(row));
  else body(row);
}

function addInOrder(plan: RoutinePlan, job: Accumulation): void {
  const result = plan.result();
  const [copies, length, width] = result.shape;
  const [count] = plan.inputs[1].shape;
  const widest = lanesFor(plan.traits, [result.dtype], 1);
  const lanes = width % widest === 0 ? widest : 1;
  forEachUnit(plan, { name: job.name, count: copies, work: 16 * count * width }, (k, copy) => {
    const { b } = k;
    k.memory(result, "write");
    const [share, end, columns] = k.sizes(Math.ceil(count / copies), count, width);
    b.for(copy.times(share), copy.plus(1).times(share).min(end), 1, (position) => {
      const source = k.index(position, count);
      withRow(k, job, source, (row) => {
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

function addAtomically(plan: RoutinePlan, job: Accumulation): void {
  const { traits } = plan;
  const result = plan.result();
  const [copies, length, width] = result.shape;
  const [count] = plan.inputs[1].shape;
  const parts = partCount(result.dtype);
  const addValue = (k: RoutineKernel, memory: Memory, position: Value): void => {
    const [source, column] = unflatten(k.index(position, count * width), [count, width]);
    withRow(k, job, source, (row) => {
      const first = row.times(k.sizes(width)[0]).plus(k.valueAt(column)).times(parts);
      for (const [part, value] of k.read(2, [source, column]).entries())
        atomicAccumulate(k.b, traits, memory, first.plus(part), value);
    });
  };
  const localBytes = localSizeFor(traits, length * width * bytesOf(result.dtype));
  if (copies === 1 || !localBytes) {
    const units = { name: job.name, count: count * width, work: 0 };
    forEachUnit(plan, units, (k, position) => addValue(k, k.memory(result, "write"), position));
    return;
  }
  const groupSize = groupSizeFor(traits);
  plan.kernel(job.name, groupSize, (k) => {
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

export function planAccumulate(plan: RoutinePlan, job: Accumulation): void {
  plan.forEach("copy", plan.result().shape, (k, at) => {
    const isFirst = k.valueAt(at[0]).eq(0);
    const start = k.read(0, at.slice(1)).map((part) => isFirst.select(part, 0));
    k.store(plan.result(), at, start);
  });
  (usesAtomics(plan.traits, plan.result().dtype) ? addAtomically : addInOrder)(plan, job);
}
