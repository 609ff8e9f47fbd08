// Adds rows of values into the rows of a target that indices name. A small target would be fought over, so it is kept
// in several copies, each for one task or group, which are summed afterwards.
import { forEachUnit, lanesFor } from "../../codegen/launch.js";
import { bytesOf, type DType, partOf } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { ArrayType } from "../../graph/primitive.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { add } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { addAtomically, localSizeFor } from "./accumulate-gpu.js";
import { type Accumulation, withRow } from "./accumulation.js";

const MAX_COPIES = { cpu: 16, gpu: 1024 };
/** A copy is worth having if it takes at least this many values, and this many for each of its own elements. */
const MIN_VALUES_PER_COPY = { cpu: 2 ** 15, gpu: 2 ** 12 };
const MIN_VALUES_PER_ELEMENT = 4;
/** Whether items add into a shared copy. Otherwise one task or item has each copy to itself. */
const usesAtomics = ({ schedule, atomics64 }: Traits, dtype: DType): boolean =>
  schedule === "gpu" && (atomics64 || partOf(dtype) !== "float64");

export function copiesFor(traits: Traits, target: ArrayType, values: number): number {
  const size = sizeOf(target.shape);
  if (usesAtomics(traits, target.dtype) && !localSizeFor(traits, size * bytesOf(target.dtype))) return 1;
  const perCopy = Math.max(MIN_VALUES_PER_COPY[traits.schedule], MIN_VALUES_PER_ELEMENT * size);
  return Math.max(1, Math.min(MAX_COPIES[traits.schedule], Math.floor(values / perCopy)));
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

export function planAccumulate(plan: RoutinePlan, job: Accumulation): void {
  plan.forEach("copy", plan.result().shape, (k, at) => {
    const isFirst = k.valueAt(at[0]).eq(0);
    const start = k.read(0, at.slice(1)).map((part) => isFirst.select(part, 0));
    k.store(plan.result(), at, start);
  });
  (usesAtomics(plan.traits, plan.result().dtype) ? addAtomically : addInOrder)(plan, job);
}
