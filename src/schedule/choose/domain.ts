// Chooses the loop over independent elements: how wide its vectors are, and which axes it can walk as one.

import { lanesFor } from "../../codegen/launch.js";
import type { DType } from "../../core/dtype.js";
import { range, type Shape, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { ReduceRule } from "../../graph/rule.js";
import { flatten, type Index, type IndexVariable } from "../../graph/symbolic.js";
import type { FusionGroup } from "../group.js";
import type { ScheduleNode } from "../node.js";
import type { RowLayout } from "./rows.js";
import { CPU } from "./tuning.js";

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

/**
 * The dtypes of the memory that a kernel streams through, leaving out small operands that are broadcast. Data that it
 * generates and reduces on the spot, such as random numbers, counts as streamed.
 */
export function streamedDTypes({ loads, outputs, members, rows }: FusionGroup): DType[] {
  const isGenerated = ({ inputs, ownCost }: ScheduleNode): boolean =>
    ownCost > 0 && inputs.every(({ rule }) => rule?.name === "iota");
  const generated = rows ? [...members].filter(isGenerated) : [];
  const streams = [...loads.map(({ node }) => node), ...outputs, ...generated];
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
function layoutOver(group: FusionGroup, axes: readonly number[]): Pick<Domain, "firstMerged" | "crossAxis"> {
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

export function elementwiseDomain(traits: Traits, group: FusionGroup): Domain {
  const { shape, work } = group;
  const layout = layoutOver(group, range(shape.length));
  const registers = sizeOf(shape.slice(layout.firstMerged)) >= CPU.longRun ? 4 : 2;
  return { shape, lanes: lanesFor(traits, streamedDTypes(group), registers), work, ...layout };
}

/** For reductions with a row in each lane. */
export function acrossDomain(traits: Traits, { group, rowShape: shape, rowAxes, passes }: RowLayout): Domain {
  const { firstMerged } = layoutOver(group, rowAxes);
  const outer = passes.flatMap(({ reductions }) => reductions.map(({ node }) => node));
  // With a reduction nested inside, registers are better spent on its operands than on more lanes.
  const nests = [...group.members].some((node) => node.isLongReduction && !outer.includes(node));
  const registers = nests ? 1 : passes[0].chunk ? 4 : 2;
  const lanes = nests && traits.schedule === "gpu" ? 1 : lanesFor(traits, streamedDTypes(group), registers);
  if (!passes.some(({ reductions }) => (reductions[0].node.rule as ReduceRule).chunk))
    return { shape, lanes, work: group.work, firstMerged };
  // The lanes of a vector share one loop, so they must all be in one part of a split reduction.
  const perPart = sizeOf(shape.slice(1));
  const fits =
    traits.schedule === "gpu" ? perPart % lanes === 0 : sizeOf(shape.slice(Math.max(1, firstMerged))) >= lanes;
  return { shape, lanes: fits ? lanes : 1, work: group.work, firstMerged: Math.max(1, firstMerged) };
}
