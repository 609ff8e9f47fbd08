// A GPU runs a filter in less time than it takes to work out its rules and shapes, so those are kept for the next frame.
import type { NDArray } from "../array/ndarray.js";
import { record } from "../array/record.js";
import { ShapeMemo } from "../array/shape-memo.js";
import type { DType } from "../core/dtype.js";
import type { Node } from "../graph/node.js";
import type { Rule } from "../graph/rule.js";
import { type Image, resultOf } from "./image.js";

type Link = Pick<Node, "shape" | "dtype" | "numbers"> & { readonly rule: Rule };

const chains = new ShapeMemo<readonly Link[]>();

/** The steps from `source` to `last`, if each has just the one before it as its input. */
function chainBetween(source: Node, last: Node): Link[] | undefined {
  const chain: Link[] = [];
  for (let node = last; node !== source; node = node.inputs[0]) {
    const { rule, inputs, shape, dtype, numbers } = node;
    if (!rule || inputs.length !== 1) return undefined;
    chain.unshift({ rule, shape, dtype, numbers });
  }
  return chain;
}

/** The result of a filter. `key` spells out all that `build` depends on, but for the source's shape. */
export function replayed<D extends DType>(key: string, source: Image, build: () => Image): NDArray<D> {
  const chain = chains.get(source.shape, key);
  if (!chain) {
    const last = build();
    const found = chainBetween(source, last);
    if (found) chains.set(source.shape, key, found);
    return resultOf(last);
  }
  let result: NDArray | undefined;
  for (let k = 0; k < chain.length; k++) {
    const link = chain[k];
    const next: NDArray = record(link.rule, [result?.node ?? source], link.shape, link.dtype, link.numbers);
    result?.forget();
    result = next;
  }
  return result as NDArray<D>;
}
