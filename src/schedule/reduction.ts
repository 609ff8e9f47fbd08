// Decides how a long reduction is spread over a device: which way its lanes run, and whether it takes two stages.
import { range } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import type { ReduceRule } from "../graph/rule.js";
import { Index, type IndexVariable, newVariable } from "../graph/symbolic.js";
import { Item, variablesOf } from "./item.js";
import { loadsBehind } from "./probe.js";

/** "along": lanes, and on a GPU several items, share one result. "across": each lane has a result of its own. */
export type Direction = "along" | "across";

export interface Spread {
  readonly direction: Direction;
  /** If there are too few results to keep the device busy: the positions that each part of a first stage folds. */
  readonly chunk?: number;
}

const GPU = {
  /** Items, or for "along" groups, that fill a large GPU. */
  items: 2 ** 16,
  groups: 2 ** 10,
  /** One group gets through a row of this length in about the time of a second launch. */
  shortRow: 2 ** 15,
  /** Chunks are multiples of this, so that each starts on a whole round of vectors. */
  chunk: 2 ** 12,
};
const CPU = {
  rows: 8,
  /** Less work than this is not worth a second thread. */
  smallWork: 2 ** 17,
  chunk: 2 ** 13,
  maxParts: 256,
  /** How many rows a prefetcher can follow at once, when lanes run across them. */
  streams: 16,
};
const SHORT_LOOP = 64;
const CACHED_ELEMENTS = 2 ** 16;

const roundUp = (value: number, step: number): number => Math.ceil(value / step) * step;

/** Whether `rows` independent loops of `length` keep the device busy enough. */
export function fillsDevice(traits: Traits, direction: Direction, rows: number, length: number): boolean {
  if (traits.schedule === "cpu") {
    return rows * length <= CPU.smallWork || rows >= CPU.rows * (direction === "along" ? 1 : 16);
  }
  return direction === "along"
    ? rows >= GPU.groups || length <= GPU.shortRow
    : rows >= GPU.items || length <= SHORT_LOOP;
}

/** Whether the bulk of the memory is contiguous along the folded positions, and whether across the results. */
function layoutOf(item: Item, rule: ReduceRule): { along: boolean; across: boolean } {
  const [axes, position] = [variablesOf(item.shape), newVariable(0, rule.length - 1)];
  const reads = rule.reads(axes.map(Index.of), Index.of(position));
  const bulk = loadsBehind(reads.map(({ input, at }) => ({ item: item.inputs[input], at }))).filter(
    ({ size }) => 4 * size >= item.size * rule.length,
  );
  const runsWith = (variable: IndexVariable | undefined, longestStep: number): boolean =>
    bulk.some((load) => {
      const step = variable ? Math.abs(load.position.stride(variable)) : 0;
      return step >= 1 && step <= longestStep;
    });
  const lastAxis = axes.findLast(({ max }) => max > 0);
  // Lanes across a short last axis would be mostly idle.
  const across = runsWith(lastAxis, 2) && item.size >= 16;
  return { along: runsWith(position, across ? 1 : 16), across };
}

export function spreadOf(traits: Traits, item: Item, rule: ReduceRule): Spread {
  const { length } = rule;
  const rows = item.size;
  const layout = layoutOf(item, rule);
  const fills = (direction: Direction): boolean => fillsDevice(traits, direction, rows, length);
  const cached = rows * length <= CACHED_ELEMENTS;
  const parts = (count: number, step: number): number => roundUp(length / count, step);

  if (traits.schedule === "gpu") {
    if (!layout.along && !cached && fills("across")) return { direction: "across" };
    if (!layout.along && layout.across && rows * length > 2 ** 20) {
      return { direction: "across", chunk: parts(Math.ceil((4 * GPU.items) / rows), 16) };
    }
    if (fills("along")) return { direction: "along" };
    return { direction: "along", chunk: parts(Math.ceil((4 * GPU.groups) / rows), GPU.chunk) };
  }
  const acrossIsBetter = layout.along ? length < 32 : layout.across || fills("across");
  if (rows >= 16 && acrossIsBetter) {
    const streams = layout.across && !cached && length > 2 * CPU.streams;
    return streams ? { direction: "across", chunk: CPU.streams } : { direction: "across" };
  }
  return fills("along") ? { direction: "along" } : { direction: "along", chunk: parts(CPU.maxParts / rows, CPU.chunk) };
}

/** Makes `item` the second stage of itself, and gives the first: one array for each part of the reducer's state. */
export function splitReduction(item: Item, rule: ReduceRule, chunk: number): Item[] {
  const { name, reducer, length } = rule;
  const parts = Math.ceil(length / chunk);
  const firstStage = reducer.types.map((dtype, part) => {
    const partial: ReduceRule = {
      ...rule,
      chunk,
      reducer: { ...reducer, finish: (state) => [state[part]] },
      reads: (at, position) => rule.reads(at.slice(1), position),
    };
    return new Item({ shape: [parts, ...item.shape], dtype }, -1, partial, item.inputs);
  });
  const total: ReduceRule = {
    kind: "reduce",
    name,
    length: parts,
    reducer: { ...reducer, lift: (args) => args.flat(), append: undefined },
    reads: (at, position) => range(firstStage.length).map((input) => ({ input, at: [position, ...at] })),
  };
  // Its consumers were given their levels by the old one.
  const { level } = item;
  item.define(total, firstStage);
  item.level = level;
  return firstStage;
}
