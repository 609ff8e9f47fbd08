// What the schedules share: the description of a loop nest to spread over a device, and of the kernel that results.
import type { DType } from "../../core/dtype.js";
import { type Shape, sizeOf } from "../../core/shape.js";
import { type Coords, flatten, Index, type IndexVariable, newVariable, unflatten } from "../../graph/symbolic.js";
import type { FusionGroup } from "../group.js";
import type { ScheduleNode } from "../node.js";
import type { Writer } from "./writer.js";

/** Independent work for each element of a shape. */
export interface Domain {
  readonly shape: Shape;
  /** How many neighbouring elements to take at once. */
  readonly lanes: number;
  /** In additions, over all elements. */
  readonly work: number;
  /** The axes from this one on can be walked as one, with no division. */
  readonly firstMerged: number;
  /** An axis other than the last along which some large operand is contiguous, as in a transpose. */
  readonly crossAxis?: number;
}

/** Makes the writer for the kernel, once the schedule has chosen its group size. */
export type WriterFactory = (groupSize: number) => Writer;

export interface Scheduled {
  readonly writer: Writer;
  readonly groups: number;
}

export type ElementBody = (at: Coords) => void;

export const lengthsOf = (shape: Shape, axes: readonly number[]): Shape => axes.map((axis) => shape[axis]);

/** One variable that counts through all of `shape`, and the coordinates that it stands for. */
export function flatLoop(shape: Shape): { variable: IndexVariable; at: Coords } {
  const variable = newVariable(0, sizeOf(shape) - 1);
  return { variable, at: unflatten(Index.of(variable), shape) };
}

/**
 * The dtypes of the memory that a kernel streams through, leaving out small operands that are broadcast. Data that it
 * makes up and reduces on the spot, such as random numbers, counts as streamed.
 */
export function streamedDTypes({ loads, outputs, members, rows }: FusionGroup): DType[] {
  const isMadeUp = ({ inputs, ownCost }: ScheduleNode): boolean =>
    ownCost > 0 && inputs.every(({ rule }) => rule?.name === "iota");
  const madeUp = rows ? [...members].filter(isMadeUp) : [];
  const streams = [...loads.map(({ node }) => node), ...outputs, ...madeUp];
  const largest = Math.max(...streams.map(({ size }) => size));
  return streams.filter(({ size }) => 8 * size >= largest).map(({ dtype }) => dtype);
}

/** Whether stepping `outer` by one always moves `index` as far as stepping `inner` through its whole length. */
function merges(index: Index, outer: IndexVariable, inner: IndexVariable): boolean {
  const factorOf = (variable: IndexVariable): number => index.terms.find(({ atom }) => atom === variable)?.factor ?? 0;
  return (
    factorOf(outer) === factorOf(inner) * (inner.max + 1) &&
    index.terms.every(({ atom }) => atom.kind === "variable" || merges(atom.of, outer, inner))
  );
}

/** How the memory of a group lies over some of its axes, which are given by their positions. */
export function layoutOver(group: FusionGroup, axes: readonly number[]): Pick<Domain, "firstMerged" | "crossAxis"> {
  const indices = [flatten(group.at, group.shape), ...group.loads.map(({ position }) => position), ...group.indices];
  const long = axes.map((axis) => group.variables[axis]).filter(({ max }) => max > 0);
  const positionOf = (variable: IndexVariable): number => axes.indexOf(group.variables.indexOf(variable));
  const last = long.at(-1);
  if (!last) return { firstMerged: 0 };
  let first = long.length - 1;
  while (first > 0 && indices.every((index) => merges(index, long[first - 1], long[first]))) first--;
  const large = group.loads.filter(({ node }) => 2 * node.size >= sizeOf(group.shape));
  const crossing = large.filter(({ position }) => Math.abs(position.stride(last)) > 16);
  const cross = long.find((variable) => crossing.some(({ position }) => Math.abs(position.stride(variable)) === 1));
  return { firstMerged: positionOf(long[first]), crossAxis: cross && positionOf(cross) };
}
