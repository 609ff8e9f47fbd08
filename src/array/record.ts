// Adds operations to the graph, and gives library code the storage behind arrays.
import { type DType, needsFloat64 } from "../core/dtype.js";
import type { Shape } from "../core/shape.js";
import { withFloat64 } from "../device/fallback.js";
import type { Placement } from "../device/registry.js";
import { Storage } from "../device/storage.js";
import { NO_NUMBERS, Node, type Numbers } from "../graph/node.js";
import type { ArrayType } from "../graph/routine.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { reshapeRule } from "../graph/views.js";
import { cutChain, MAX_DEPTH } from "../schedule/run/chains.js";
import { realize } from "../schedule/run/realize.js";
import { addRemnant, isRemnant } from "../schedule/run/remnants.js";
import { NDArray } from "./ndarray.js";

/** A lazy array that follows from `inputs` by `rule`. It goes on the first input's device unless told otherwise. */
export function record<D extends DType>(
  rule: Rule,
  inputs: readonly Node[],
  shape: Shape,
  dtype: D,
  numbers: Numbers = NO_NUMBERS,
  wanted: Placement = inputs[0].placement,
): NDArray<D> {
  const moves =
    !wanted.device.traits.float64 && (needsFloat64(dtype) || inputs.some((input) => needsFloat64(input.dtype)));
  const placement = moves ? withFloat64(wanted) : wanted;
  const node = new Node(shape, dtype, placement);
  if (node.size === 0) return new NDArray(node.settle(new Storage(placement.device, 0)));
  const result = new NDArray<D>(node.define(rule, inputs, numbers));
  if (isRemnant(node)) for (const batch of addRemnant(node)) realize(batch);
  if (node.depth >= MAX_DEPTH) cutChain(node);
  return result;
}

/** The results of a routine that has several. The first must not be empty. */
export function recordResults(
  rule: Rule,
  inputs: readonly Node[],
  types: readonly ArrayType[],
  numbers = NO_NUMBERS,
): NDArray[] {
  const wide = [...inputs, ...types].some(({ dtype }) => needsFloat64(dtype));
  const placement = wide ? withFloat64(inputs[0].placement) : inputs[0].placement;
  const [first, ...siblings] = types.map(({ shape, dtype }) => new Node(shape, dtype, placement));
  first.define(rule, inputs, numbers).siblings = siblings;
  for (const [k, sibling] of siblings.entries()) {
    sibling.define(
      ruleFor(`result ${k}`, () => ({ kind: "result", name: "result", position: k + 1 })),
      [first],
      NO_NUMBERS,
    );
  }
  const results = [first, ...siblings].map((node) => new NDArray(node));
  if (first.depth >= MAX_DEPTH) cutChain(first);
  return results;
}

/** The same bytes under another shape, or on another device. */
export function recordReshape<D extends DType>(node: Node, shape: Shape, placement?: Placement): NDArray<D> {
  return record(reshapeRule(node.shape, shape), [node], shape, node.dtype as D, NO_NUMBERS, placement);
}

/** An array of computed data. It takes over the caller's hold on `storage`. */
export function fromStorage<D extends DType>(
  storage: Storage,
  shape: Shape,
  dtype: D,
  placement: Placement,
): NDArray<D> {
  return new NDArray(new Node(shape, dtype, placement).settle(storage));
}

/** Computes an array if need be, and gives its storage, to be read only. Retain it to keep it past an `await`. */
export function storageOf({ node }: NDArray): Storage {
  if (!node.storage) realize([node]);
  return node.storage as Storage;
}

/** Storage at `placement` that a kernel may write in order to change `a` and no other array. It is a copy only if it must be. */
export function writableStorageOf(a: NDArray, placement: Placement): Storage {
  const { device } = placement;
  const storage = storageOf(a);
  if (a.node.holders === 1 && !storage.shared && storage.device === device) {
    storage.dropMirror();
    return storage;
  }
  const copy = storage.copyTo(device);
  a.node = new Node(a.node.shape, a.dtype, placement).settle(copy);
  return copy;
}
