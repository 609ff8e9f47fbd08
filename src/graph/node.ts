// An immutable array value: either an operation on earlier nodes, or, once computed, storage.

import type { CallSite } from "../core/call.js";
import type { DType } from "../core/dtype.js";
import { type Shape, sizeOf } from "../core/shape.js";
import type { Placement } from "../device/registry.js";
import type { Storage } from "../device/storage.js";
import { findGrain, type Grain, holdInputsBack } from "./grain.js";
import type { Identified, Primitive } from "./primitive.js";

export type Numbers = readonly (number | bigint)[];

/** Cut from a list of objects: to V8 a plain `[]` is one of integers, and meeting both kinds would slow every walk. */
export const NO_INPUTS: readonly Node[] = [{} as Node].slice(1);
export const NO_NUMBERS: Numbers = [];

/** A pending chain keeps its sources alive. So that it is computed before they pile up, a large new one counts as extra depth. */
const depthOfSource = (kib: number): number => Math.min(28, kib >> 8);

let recorded = 0;
/** A hash of the last few operations that were recorded. */
let trail = 0;

export class Node {
  declare readonly shape: Shape;
  declare readonly dtype: DType;
  declare readonly size: number;
  declare placement: Placement;
  /** Exactly one of `op` and `storage` is set, until the node is released. */
  declare op: Primitive<unknown> | undefined;
  declare params: unknown;
  declare storage: Storage | undefined;
  declare inputs: readonly Node[];
  /** Passed at launch, so that new values compile nothing. */
  declare numbers: Numbers;
  /** Where it was recorded, if it may fail on the device. */
  declare site: CallSite | undefined;
  /** For a routine, the nodes of its second and later results. */
  declare siblings: readonly Node[];
  /** Arrays and pending nodes that refer to this one. Dropped ones are never subtracted, so it is an upper bound. */
  declare holders: number;
  /** The longest chain of pending work that ends here. */
  declare depth: number;
  /** The serial and the size of the latest storage that the chain reads. */
  declare sourceSerial: number;
  declare sourceKiB: number;
  /** Greater for pending nodes that were recorded later. */
  declare serial: number;
  /** Stands for its place in the program: it is equal for nodes of about one size that the same operations led up to. */
  declare place: number;
  /** How often kernels have computed it in passing. */
  declare runs: number;
  /** Whether it was stored in case later work reads it, and none has yet. */
  declare isGuess: boolean;
  /** As it was recorded. See `grain.ts`. */
  declare grain: Grain;
  declare chain: number;
  /** Whether storing it unasked could change the bits of a reduction. */
  declare staysPending: boolean;
  /** Scratch for walks: the last one that came by, and the node's place in it. */
  declare visit: number;
  declare position: number;

  // Fields are only declared above, since defining them first would double the cost of recording an operation.
  constructor(shape: Shape, dtype: DType, placement: Placement) {
    this.shape = shape;
    this.dtype = dtype;
    const size = sizeOf(shape);
    // Once V8 has seen a field hold a whole number in floating form, it boxes that field in every node.
    this.size = size < 2 ** 31 ? size | 0 : size;
    this.placement = placement;
    this.op = undefined;
    this.params = undefined;
    this.storage = undefined;
    this.inputs = NO_INPUTS;
    this.numbers = NO_NUMBERS;
    this.site = undefined;
    this.siblings = NO_INPUTS;
    this.holders = 0;
    this.depth = 0;
    this.sourceSerial = 0;
    this.sourceKiB = 0;
    this.serial = 0;
    this.place = 0;
    this.runs = 0;
    this.isGuess = false;
    this.grain = "rows";
    this.chain = 0;
    this.staysPending = false;
    this.visit = 0;
    this.position = 0;
  }

  /** Makes the node pending. */
  define<Params>(op: Primitive<Params>, params: Params, inputs: readonly Node[], numbers = NO_NUMBERS): this {
    this.op = op;
    this.params = params;
    this.storage = undefined;
    this.inputs = inputs;
    this.numbers = numbers;
    for (let i = 0; i < inputs.length; i++) inputs[i].holders++;
    this.measure();
    findGrain(this, this, inputs);
    if (op.kind === "reduction") holdInputsBack(this);
    this.serial = ++recorded;
    trail =
      ((trail << 6) ^ (Math.imul(op.kind === "pointwise" ? (params as Identified).id : op.id, 0x2545f491) >>> 20)) &
      0x3fffffff;
    this.place = trail ^ Math.clz32(this.size);
    return this;
  }

  /** Makes a stored node pending again, ahead of all that read it. The caller has taken over its storage. */
  redefine<Params>(op: Primitive<Params>, params: Params, inputs: readonly Node[]): void {
    const [before, { place }] = [trail, this];
    this.define(op, params, inputs);
    [trail, this.place, this.serial, this.runs] = [before, place, -this.serial, 0];
  }

  /** Works out `depth` from the inputs as they are now. */
  measure(): void {
    const { inputs } = this;
    if (inputs.length === 0) {
      this.depth = 1;
      return;
    }
    let deepest = inputs[0];
    let freshest = deepest;
    for (let i = 1; i < inputs.length; i++) {
      const input = inputs[i];
      if (input.depth > deepest.depth) deepest = input;
      if (input.sourceSerial > freshest.sourceSerial) freshest = input;
    }
    const isFresher = freshest.sourceSerial > deepest.sourceSerial;
    this.depth = 1 + deepest.depth + (isFresher ? depthOfSource(freshest.sourceKiB) : 0);
    this.sourceSerial = freshest.sourceSerial;
    this.sourceKiB = freshest.sourceKiB;
  }

  /** Gives the node its result, whose hold passes to it, and lets go of the inputs. */
  settle(storage: Storage): this {
    const { inputs } = this;
    this.#clear();
    this.storage = storage;
    this.sourceSerial = storage.serial;
    this.sourceKiB = (storage.bytes / 1024) | 0;
    for (let i = 0; i < inputs.length; i++) inputs[i].release();
    return this;
  }

  retain(): this {
    this.holders++;
    return this;
  }

  /** Frees the node if this was its last holder, and then whatever only it held. */
  release(): void {
    if (--this.holders > 0) return;
    const unheld: Node[] = [this];
    for (let node = unheld.pop(); node; node = unheld.pop()) {
      const { inputs } = node;
      for (let i = 0; i < inputs.length; i++) if (--inputs[i].holders === 0) unheld.push(inputs[i]);
      node.storage?.release();
      node.#clear();
    }
  }

  #clear(): void {
    this.op = undefined;
    this.params = undefined;
    this.site = undefined;
    this.storage = undefined;
    this.inputs = NO_INPUTS;
    this.siblings = NO_INPUTS;
    this.depth = 0;
    this.grain = "rows";
    this.chain = 0;
    this.staysPending = false;
  }
}

let visits = 0;

/** A mark for the nodes that one walk has come by. */
export const newVisit = (): number => ++visits;

/**
 * Every node behind `roots`, each after its inputs, with `position` set to its place. With `home`, the walk stops at
 * nodes that belong on another device.
 */
export function nodesBehind(roots: readonly Node[], home?: Placement): Node[] {
  const visit = newVisit();
  const ordered: Node[] = [];
  const path: Node[] = [];
  for (const root of roots) {
    if (root.visit === visit) continue;
    root.visit = visit;
    // While a node is on the path, its position counts the inputs that have been taken.
    root.position = 0;
    path.push(root);
    while (path.length > 0) {
      const node = path[path.length - 1];
      if (node.position < node.inputs.length && (!home || node.placement.device === home.device)) {
        const input = node.inputs[node.position++];
        if (input.visit === visit) continue;
        input.visit = visit;
        input.position = 0;
        path.push(input);
      } else {
        node.position = ordered.length;
        ordered.push(node);
        path.pop();
      }
    }
  }
  return ordered;
}
