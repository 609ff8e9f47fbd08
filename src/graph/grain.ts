// A large float reduction adds in an order that suits the way its input lies. The runtime stores results that it sees
// used again, and that must change no bit. So such a reduction takes any pending input for a stored one, except those
// that it could then read only slowly. The grain says which these are, and they are not stored unless asked for.

import { isInexact } from "../core/dtype.js";
import type { Traits } from "../device/backend.js";
import type { Node } from "./node.js";

/**
 * - "rows": it lies as a stored array does.
 * - "turned": it follows element by element from a transpose.
 * - "table": a table of pairs, far larger than its sources, that has three axes or is huge.
 * - "pairs": a lesser one, or the result of folding a table's short axis. It counts as "rows" unless a table is made of it.
 */
export type Grain = "rows" | "turned" | "table" | "pairs";

/** Smaller arrays are never the bulk of a large reduction. */
const LEAST_SIZE = 2 ** 13;
/** A longer chain is the state of a loop, which has to be stored. */
const MAX_CHAIN = 24;
const TABLE = { growth: 8, hugeSize: 2 ** 26 };
/** A reduction over no more positions than this can run in registers, inside another. */
export const SHORT_FOLD = 128;

/** Past these, a reduction needs several launches or an order that suits its memory, and takes longer than planning it. */
const LIMITS = { cpu: { length: 2 ** 17, elements: 2 ** 19 }, gpu: { length: 2 ** 15, elements: 2 ** 21 } };

export function isLargeReduction({ schedule }: Traits, rows: number, length: number): boolean {
  return length > LIMITS[schedule].length || rows * length > LIMITS[schedule].elements;
}

export interface Grained {
  readonly size: number;
  grain: Grain;
  /** How many operations in a row have had a grain other than "rows". */
  chain: number;
}

function pointwiseGrain({ size, shape }: Node, inputs: readonly Grained[]): Grain {
  /** The grains of the inputs that are as large as the result. */
  const whole: Grain[] = [];
  let grows = true;
  let arrays = 0;
  for (let i = 0; i < inputs.length; i++) {
    const input = inputs[i];
    if (input.size === size) whole.push(input.grain);
    if (input.size > 1) arrays++;
    grows &&= TABLE.growth * input.size <= size || input.grain === "pairs";
  }
  if (whole.includes("rows")) return whole.includes("pairs") ? "pairs" : "rows";
  for (const grain of ["table", "pairs", "turned"] as const) if (whole.includes(grain)) return grain;
  if (!grows || arrays < 2) return "rows";
  return size >= TABLE.hugeSize || shape.filter((length) => length > 1).length > 2 ? "table" : "pairs";
}

function grainOf(node: Node, inputs: readonly Grained[]): Grain {
  const { op, size } = node;
  if (op?.kind === "pointwise") return pointwiseGrain(node, inputs);
  if (op?.kind === "view") return inputs[0].grain === "rows" && op.turns?.(node) ? "turned" : inputs[0].grain;
  if (op?.kind !== "reduction" || inputs[0].grain !== "table" || inputs[0].size > SHORT_FOLD * size) return "rows";
  return size >= TABLE.hugeSize ? "table" : "pairs";
}

/** Sets the grain of `own`, which stands for the pending `node` as `inputs` do for its inputs. */
export function findGrain(own: Grained, node: Node, inputs: readonly Grained[]): void {
  if (node.size < LEAST_SIZE || inputs.length === 0) return;
  let isPlain = node.op?.kind === "pointwise";
  let chain = 0;
  let isWhole = false;
  for (let i = 0; i < inputs.length; i++) {
    isPlain &&= inputs[i].grain === "rows";
    isWhole ||= inputs[i].size === node.size;
    chain = Math.max(chain, inputs[i].chain);
  }
  if ((isPlain && isWhole) || chain >= MAX_CHAIN) return;
  own.grain = grainOf(node, inputs);
  if (own.grain !== "rows") own.chain = chain + Number(node.op?.kind !== "view");
}

/** Whether a reduction looks through an input to the memory behind it. `reader` is the grain of what reads that input. */
export const isSeenThrough = (grain: Grain, reader: Grain): boolean =>
  grain === "pairs" ? reader === "table" : grain !== "rows";

function holdBack(node: Node, reader: Grain): void {
  const { grain, op } = node;
  if (node.staysPending || !op || !isSeenThrough(grain, reader)) return;
  node.staysPending = true;
  for (let i = 0; i < node.inputs.length; i++) holdBack(node.inputs[i], grain === "pairs" ? reader : grain);
}

const liesInRows = ({ grain }: Grained): boolean => grain === "rows";

/** For a reduction that has just been recorded: marks the nodes whose storing could change its order. */
export function holdInputsBack(node: Node): void {
  const { op, size, inputs, dtype, placement } = node;
  if (inputs.every(liesInRows) || !isInexact(dtype)) return;
  const positions = op?.positions?.(node) ?? size;
  if (positions === Infinity || !isLargeReduction(placement.device.traits, size, positions / size)) return;
  for (let i = 0; i < inputs.length; i++) holdBack(inputs[i], "rows");
}
