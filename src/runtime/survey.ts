// Pending work in the order in which it was recorded, with what the runtime needs to know of each node.

import { hasFixedOrder } from "../codegen/fixed-order.js";
import { bytesOf } from "../core/dtype.js";
import type { Device } from "../device/device.js";
import { type Node, newVisit } from "../graph/node.js";
import { gather } from "../ops/gather.js";
import { update } from "../ops/update.js";
import { overwrites } from "./tape/tape.js";
import { workspace } from "./workspace.js";

/** A region of up to this share of its array is written in place. */
const SMALL_SHARE = 1 / 4;
/** A few small writes to a pending array, such as a stencil's borders, are fused. If there are more, all are made in place. */
const MAX_FUSED_WRITES = 8;
/** Of a device's memory. An array that is larger, and larger than its sources, is not stored only to be read later. */
const GIANT_SHARE = 1 / 16;
/** Deeper than this, a giant is no table of pairs but the state of a loop. */
const GIANT_DEPTH = 32;

export const VIEW = 1;
/** A write that has to be interpreted, since a fused one would cost its whole array. */
export const IN_PLACE = 2;
export const GIANT = 4;
/** It follows element by element from work that may fail. */
export const MAY_FAIL = 8;
/** It reads a giant, or a part of what may fail. Only a fused kernel computes no more of those than is read. */
export const NEEDS_FUSING = 16;
/** It can't be interpreted. */
export const NEEDS_PLAN = 32;
/** A write in place goes into it. */
export const OVERWRITTEN = 64;

/** Work over more positions than this is all alike to the runtime. */
const MAX_POSITIONS = 2 ** 30;

const [newPositions, newFlags, newWrites] = [workspace(), workspace(), workspace()];

/** Every node behind `roots`: stored ones first, and then pending ones as they were recorded. It sets their positions. */
export function inRecordedOrder(roots: readonly Node[]): Node[] {
  const visit = newVisit();
  const nodes: Node[] = [];
  const pending: Node[] = [];
  let least = Infinity;
  let most = -Infinity;
  for (let k = 0, inputs = roots; ; inputs = pending[k++].inputs) {
    for (let i = 0; i < inputs.length; i++) {
      const node = inputs[i];
      if (node.visit === visit) continue;
      node.visit = visit;
      if (!node.op) node.position = nodes.push(node) - 1;
      else {
        pending.push(node);
        if (node.serial < least) least = node.serial;
        if (node.serial > most) most = node.serial;
      }
    }
    if (k === pending.length) break;
  }
  // A loop's nodes have nearly consecutive serials, and then need no comparing.
  let sorted: (Node | undefined)[];
  if (pending.length > 4 && most - least < 8 * pending.length) {
    sorted = new Array(most - least + 1);
    for (let k = 0; k < pending.length; k++) sorted[pending[k].serial - least] = pending[k];
  } else sorted = pending.sort((a, b) => a.serial - b.serial);
  for (let k = 0; k < sorted.length; k++) {
    const node = sorted[k];
    if (node !== undefined) node.position = nodes.push(node) - 1;
  }
  return nodes;
}

export const isPartial = ({ op, size, inputs }: Node): boolean =>
  op === gather || (op?.kind === "view" && inputs.length > 0 && size < inputs[0].size);

/** The flags of a node that may fail, or whose inputs may or are giants. `inherited` has all of theirs. */
function inheritance(node: Node, isView: boolean, inherited: number, flags: Int32Array): number {
  const { op, inputs, site } = node;
  const follows = isView || op?.kind === "pointwise" || op === gather;
  // A routine computes all its elements, however few are read.
  const failsByElement = site && op?.kind !== "routine";
  const readsPart = inherited & MAY_FAIL && flags[inputs[0].position] & MAY_FAIL && isPartial(node);
  return (
    (isView ? inherited & GIANT : 0) |
    (failsByElement || (follows && inherited & MAY_FAIL) ? MAY_FAIL : 0) |
    (inherited & GIANT || readsPart ? NEEDS_FUSING : 0)
  );
}

/** Says of a run of small writes, given its last, whether they are made in place. */
function placeWrites(last: Node, inPlace: boolean, flags: Int32Array, writes: Int32Array): void {
  for (let write = last; writes[write.position] > 0; write = write.inputs[0]) {
    const [own, base] = [write.position, write.inputs[0].position];
    flags[own] = inPlace ? flags[own] | IN_PLACE : flags[own] & ~IN_PLACE;
    flags[base] = inPlace ? flags[base] | OVERWRITTEN : flags[base] & ~OVERWRITTEN;
  }
}

/** Only the latest is valid, since they share their tables. */
export class Survey {
  readonly device: Device;
  readonly nodes: readonly Node[];
  /** The position of the first pending node. */
  readonly start: number;
  // By position:
  /** How many positions interpreting it goes through, or if it `NEEDS_PLAN`, its size or that of its input. */
  readonly positions: Int32Array;
  readonly flags: Int32Array;
  /** The size of the largest stored array. */
  readonly largestSource: number;

  /** `nodes` are in recorded order. */
  constructor(device: Device, nodes: readonly Node[]) {
    const positions = newPositions(nodes.length);
    const flags = newFlags(nodes.length);
    const writes = newWrites(nodes.length);
    let start = 0;
    let largestSource = 0;
    for (; start < nodes.length && !nodes[start].op; start++)
      largestSource = Math.max(largestSource, nodes[start].size);
    const giantBytes = GIANT_SHARE * device.memoryBytes;
    for (let k = start; k < nodes.length; k++) {
      const node = nodes[k];
      const { inputs, size } = node;
      const op = node.op as NonNullable<Node["op"]>;
      let inherited = 0;
      for (let i = 0; i < inputs.length; i++) inherited |= flags[inputs[i].position];
      const isView = op.kind === "view" && op.interpret !== undefined;
      let own = isView ? VIEW : 0;
      if (node.site || inherited & (GIANT | MAY_FAIL)) own |= inheritance(node, isView, inherited, flags);
      if (!isView) {
        const count = op.interpret ? (op.positions ? op.positions(node) : size) : Infinity;
        const needsPlan =
          count === Infinity || (op.kind === "reduction" && !hasFixedOrder(device.traits, size, count / size));
        positions[k] = Math.min(MAX_POSITIONS, needsPlan ? Math.max(size, inputs[0]?.size ?? 0) : count);
        if (needsPlan) own |= NEEDS_PLAN;
        if (op === update && count <= SMALL_SHARE * size && !(inherited & GIANT)) {
          const base = inputs[0].position;
          writes[k] = writes[base] + 1;
          if (base < start || flags[base] & IN_PLACE || writes[k] > MAX_FUSED_WRITES) own |= IN_PLACE;
          if (writes[k] === MAX_FUSED_WRITES + 1) placeWrites(inputs[0], true, flags, writes);
        } else if (op === update && writes[inputs[0].position] <= MAX_FUSED_WRITES) {
          // A large write goes through the whole array anyway, and so takes the small ones before it along for nothing.
          placeWrites(inputs[0], false, flags, writes);
        } else if (!op.lower) own = IN_PLACE;
        else if (
          size > 2 * largestSource &&
          node.depth <= GIANT_DEPTH &&
          op.kind === "pointwise" &&
          size * bytesOf(node.dtype) > giantBytes
        )
          own |= GIANT;
        if (own & IN_PLACE && overwrites(node)) flags[inputs[0].position] |= OVERWRITTEN;
      }
      flags[k] = own;
    }
    this.device = device;
    this.nodes = nodes;
    this.start = start;
    this.positions = positions;
    this.flags = flags;
    this.largestSource = largestSource;
  }
}
