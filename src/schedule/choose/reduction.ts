// Decides how a long reduction is spread over a device: which way its lanes run, and whether it takes two stages.

import { CPU_CHAINS, SHORT_LENGTH } from "../../codegen/fixed-order.js";
import { roundUp } from "../../core/rounding.js";
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Read, ReduceRule } from "../../graph/rule.js";
import { type Coords, Index, type IndexVariable, newVariable } from "../../graph/symbolic.js";
import { select } from "../../ir/ops/complex.js";
import type { State } from "../../ir/ops/reducers.js";
import { ScheduleNode, variablesOf } from "../node.js";
import { loadsBehind } from "./loads.js";

/** "along": lanes, and on a GPU several items, share one result. "across": each lane has a result of its own. */
export type Direction = "along" | "across";

export interface Spread {
  readonly direction: Direction;
  /** If there are too few results to keep the device busy: the positions that each part of a first stage folds. */
  readonly chunk?: number;
  /** If the results lie side by side in rows too short for vectors: the parts that the rows are dealt out to in turn. */
  readonly interleave?: number;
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
const WIDE_ROW = 1024;
const CACHED_ELEMENTS = 2 ** 16;

export const isSplit = ({ chunk, interleave }: Spread, { length }: ReduceRule): boolean =>
  interleave !== undefined || (chunk !== undefined && chunk < length);

/** Whether `rows` independent loops of `length` keep the device busy enough. */
export function fillsDevice(traits: Traits, direction: Direction, rows: number, length: number): boolean {
  if (traits.schedule === "cpu") {
    return rows * length <= CPU.smallWork || rows >= CPU.rows * (direction === "along" ? 1 : 16);
  }
  return direction === "along"
    ? rows >= GPU.groups || length <= GPU.shortRow
    : rows >= GPU.items || length <= SHORT_LOOP;
}

/** Whether the bulk of the memory is contiguous along the folded positions, across the results, or both in one run. */
function layoutOf(node: ScheduleNode, rule: ReduceRule): { along: boolean; across: boolean; packed: boolean } {
  const [axes, position] = [variablesOf(node.shape), newVariable(0, rule.length - 1)];
  const reads = rule.reads(axes.map(Index.of), Index.of(position));
  const bulk = loadsBehind(reads.map(({ input, at }) => ({ node: node.inputs[input], at }))).filter(
    ({ size }) => 4 * size >= node.size * rule.length,
  );
  const runsWith = (variable: IndexVariable | undefined, longestStep: number): boolean =>
    bulk.some((load) => {
      const step = variable ? Math.abs(load.position.stride(variable)) : 0;
      return step >= 1 && step <= longestStep;
    });
  const lastAxis = axes.findLast(({ max }) => max > 0);
  // Lanes across a short last axis would be mostly idle.
  const across = runsWith(lastAxis, 2) && node.size >= 16;
  const packed = runsWith(lastAxis, 1) && bulk.every((load) => load.position.stride(position) === node.size);
  return { along: runsWith(position, across ? 1 : 16), across, packed };
}

export function spreadOf(traits: Traits, node: ScheduleNode, rule: ReduceRule): Spread {
  const { length } = rule;
  const rows = node.size;
  const layout = layoutOf(node, rule);
  const fills = (direction: Direction): boolean => fillsDevice(traits, direction, rows, length);
  const cached = rows * length <= CACHED_ELEMENTS;
  const parts = (count: number, step: number): number => roundUp(length / count, step);

  if (rule.fixedOrder) {
    const alone =
      traits.schedule === "gpu"
        ? length <= SHORT_LENGTH
        : rows >= CPU_CHAINS && (layout.along ? length < 32 : layout.across || fills("across"));
    return { direction: alone ? "across" : "along" };
  }
  if (layout.packed && rows < SHORT_LOOP && rows % 16 !== 0 && rows * length >= 2 ** 20) {
    return { direction: "across", interleave: roundUp(WIDE_ROW / rows, 16) };
  }
  const inner = node.inputs[0].reduction;
  const nests = inner?.size === rows * length && inner.isLongReduction && inner.fitsRegisters && fills("across");
  if (traits.schedule === "gpu") {
    // Items that stream through memory need more company than those that compute.
    const starves = layout.across && !nests && rows < 4 * GPU.items && length > 2 * SHORT_LOOP;
    if ((!layout.along || nests) && !cached && !starves && fills("across")) return { direction: "across" };
    if (!layout.along && layout.across && rows * length > 2 ** 20) {
      return { direction: "across", chunk: parts(Math.ceil((4 * GPU.items) / rows), 16) };
    }
    if (fills("along")) return { direction: "along" };
    return { direction: "along", chunk: parts(Math.ceil((4 * GPU.groups) / rows), GPU.chunk) };
  }
  const acrossIsBetter = layout.along && !nests ? length < 32 : layout.across || fills("across");
  if (rows >= 16 && acrossIsBetter) {
    const streams = layout.across && !nests && !cached && length > 2 * CPU.streams;
    return streams ? { direction: "across", chunk: CPU.streams } : { direction: "across" };
  }
  return fills("along") ? { direction: "along" } : { direction: "along", chunk: parts(CPU.maxParts / rows, CPU.chunk) };
}

/** Makes `node` the second stage of itself, and gives the first: one array for each part of the reducer's state. */
export function splitReduction(node: ScheduleNode, rule: ReduceRule, { chunk, interleave }: Spread): ScheduleNode[] {
  const { name, reducer } = rule;
  const parts = interleave ?? Math.ceil(rule.length / (chunk as number));
  const rounds = Math.floor(rule.length / parts);
  const indicesOf = (at: Coords, position: Index): Coords => rule.indices?.(at, position) ?? [position];
  const original = ([part]: Coords, position: Index): Index =>
    interleave ? part.plus(position.times(parts)) : position;
  const ofParts: ReduceRule = {
    ...rule,
    ...(interleave ? { length: rounds } : { chunk }),
    reads: (at, position) => rule.reads(at.slice(1), original(at, position)),
    indices: (at, position) => indicesOf(at.slice(1), original(at, position)),
  };
  const firstStage = reducer.types.map((dtype, k) => {
    const partial: ReduceRule = {
      ...ofParts,
      reducer: { ...reducer, divisor: undefined, finish: (state) => [state[k]] },
    };
    return new ScheduleNode({ shape: [parts, ...node.shape], dtype }, -1, partial, node.inputs);
  });

  const count = firstStage.length;
  const partials = (at: Coords, part: Index): Read[] => range(count).map((input) => ({ input, at: [part, ...at] }));
  const plain: ReduceRule = {
    kind: "reduce",
    name,
    length: parts,
    reducer: { ...reducer, lift: (args) => args.flat(), append: undefined, values: undefined },
    reads: partials,
  };
  // Dealing in turn leaves an unfinished round, of which each part takes one position here, if there is one for it.
  const leftOver = (part: Index): Index => part.plus(rounds * parts).clamp(0, rule.length - 1);
  const withLastRound: ReduceRule = {
    ...plain,
    reads: (at, part) => [
      ...partials(at, part),
      ...rule.reads(at, leftOver(part)).map((read) => ({ ...read, input: count + read.input })),
    ],
    indices: (at, part) => [part.plus(rounds * parts).minus(leftOver(part)), ...indicesOf(at, leftOver(part))],
    reducer: {
      ...plain.reducer,
      lift(args, excess, ...indices): State {
        const state = args.slice(0, count).flat();
        return select(excess.eq(0), reducer.combine(state, reducer.lift(args.slice(count), ...indices)), state);
      },
    },
  };
  // Its consumers were given their levels by the old one.
  const { level } = node;
  if (interleave && rounds * parts < rule.length) node.define(withLastRound, [...firstStage, ...node.inputs]);
  else node.define(plain, firstStage);
  node.level = level;
  return firstStage;
}
