// The positions of the true elements of a mask. Chunks are counted first, so that each knows where its own go.

import { item } from "../../array/download.js";
import { addMethods, type Method, type NDArray, nodeOf } from "../../array/ndarray.js";
import { astype } from "../../array/operators.js";
import { record, storageOf } from "../../array/record.js";
import { sum } from "../../array/reduce.js";
import { flatten, reshape } from "../../array/reshape.js";
import { sliceOf } from "../../array/selection.js";
import { forEachUnit } from "../../codegen/launch.js";
import { ShapeError } from "../../core/errors.js";
import { range, type Shape, sizeOf } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { type Rule, ruleFor, uniqueRule } from "../../graph/rule.js";
import { flatten as flattenCoords, type Index, unflatten } from "../../graph/symbolic.js";
import { arithmetic } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { cumsum } from "../../numpy/cumulative.js";
import { pad } from "../../numpy/padding.js";
import { planScan } from "../scan/plan.js";

const CHUNK = 4096;

/** How many true elements lie ahead of a chunk. */
const countAhead = (k: RoutineKernel, chunk: Index): Value => k.read(1, [chunk])[0].cast(k.indexType);

function compactOnGpu(plan: RoutinePlan): void {
  const [{ shape }] = plan.inputs;
  planScan(plan, {
    name: "nonzero",
    shape,
    axis: 1,
    monoid: arithmetic("sum", "int32"),
    read: (k, at) => [k.read(0, at)[0].cast("int32")],
    write(k, at, [count]): void {
      const result = k.memory(plan.result(), "write");
      const [isTrue] = k.read(0, at);
      const position = k.valueAt(flattenCoords(at, shape)).cast(result.type);
      const place = countAhead(k, at[0]).plus(count.cast(k.indexType)).minus(1);
      for (const lane of range(position.lanes))
        k.b.if(isTrue.lane(lane), () => k.b.store(result, place.lane(lane), position.lane(lane)));
    },
  });
}

/** Stores every position, and moves on only past a true one, so that there is no branch to mispredict. */
function compactOnCpu(plan: RoutinePlan): void {
  const [{ shape }] = plan.inputs;
  const [chunks, length] = shape;
  forEachUnit(plan, { name: "nonzero", count: chunks, work: 8 * sizeOf(shape) }, (k, unit) => {
    const { b } = k;
    const result = k.memory(plan.result(), "write");
    const chunk = k.index(unit, chunks);
    const cursor = b.variable(countAhead(k, chunk));
    const end = countAhead(k, chunk.plus(1));
    const first = unit.times(k.sizes(length)[0]);
    b.for(first, first.plus(k.sizes(length)[0]), 1, (position, chunkLoop) => {
      const place = b.get(cursor);
      b.breakIf(place.ge(end), chunkLoop);
      b.store(result, place, position.cast(result.type));
      const [isTrue] = k.read(0, unflatten(k.index(position, sizeOf(shape)), shape));
      b.set(cursor, place.plus(isTrue.cast(k.indexType)));
    });
  });
}

/** Takes the mask as rows of chunks, and the count ahead of each chunk and of the end. */
const compactRule: Rule = uniqueRule({
  kind: "routine",
  name: "nonzero",
  plan: (plan) => (plan.traits.schedule === "gpu" ? compactOnGpu(plan) : compactOnCpu(plan)),
});

/** The row-major positions of the non-zero elements, as int32 if that is wide enough. It waits for their count. */
export function truePositions(a: NDArray): NDArray<"int32" | "int64"> {
  const { size, placement } = a.node;
  const dtype = size <= 2 ** 30 ? "int32" : "int64";
  if (size === 0) return record(compactRule, [], [0], dtype, [], placement);
  const length = Math.min(size, CHUNK);
  const mask = reshape(pad(flatten(astype(a, "bool")), [0, (length - (size % length)) % length]), [-1, length]);
  storageOf(mask);
  const ahead = pad(cumsum(sum(mask, { axis: 1 })), [1, 0]);
  storageOf(ahead);
  const positions = record(compactRule, [mask.node, ahead.node], [item(sliceOf(ahead, [-1]))], dtype);
  mask.forget();
  return positions;
}

const coordinateRule = (shape: Shape, axis: number): Rule =>
  ruleFor(`coordinate ${shape} ${axis}`, () => ({
    kind: "map",
    name: "coordinate",
    cost: 8,
    scalarTypes: Array(2).fill(sizeOf(shape) <= 2 ** 30 ? "int32" : "int64"),
    emit({ args: [[position]], scalars: [stride, length] }) {
      const quotient = axis === shape.length - 1 ? position : position.div(stride);
      return [(axis === 0 ? quotient : quotient.rem(length)).cast("int64")];
    },
  }));

/** The indices of the non-zero elements, as one array for each axis. It blocks, since their number depends on the data. */
export function nonzero(a: NDArray): NDArray<"int64">[] {
  const { shape } = nodeOf("nonzero", a);
  if (shape.length === 0) throw new ShapeError("nonzero: a 0-d array has no indices. Give it an axis with flatten.");
  const { node } = truePositions(a);
  return shape.map((length, axis) =>
    record(coordinateRule(shape, axis), [node], node.shape, "int64", [sizeOf(shape.slice(axis + 1)), length]),
  );
}

declare module "../../array/ndarray.js" {
  interface NDArray<D> {
    nonzero: Method<typeof nonzero>;
  }
}
addMethods({ nonzero });
