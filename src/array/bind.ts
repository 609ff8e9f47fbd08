// Adds operations to the graph.

import { callSiteAt } from "../core/call.js";
import { type DType, needsFloat64 } from "../core/dtype.js";
import type { Shape } from "../core/shape.js";
import { withFloat64 } from "../device/fallback.js";
import type { Placement } from "../device/registry.js";
import { Storage } from "../device/storage.js";
import { NO_NUMBERS, Node, type Numbers } from "../graph/node.js";
import { type ArrayType, laterResult, type Primitive } from "../graph/primitive.js";
import { reshape } from "../ops/reshape.js";
import { recorded } from "../runtime/recorded.js";
import { NDArray } from "./ndarray.js";
import { tracing } from "./tracing.js";
import { type Applicable, handTo, levelFollowing, transforming } from "./transforming.js";

const isWide = ({ dtype }: ArrayType): boolean => needsFloat64(dtype);

function pendingNode<Params>(
  op: Primitive<Params>,
  params: Params,
  inputs: readonly Node[],
  numbers: Numbers,
  wanted: Placement,
): Node {
  const type = op.type(inputs, params);
  const moves = !wanted.device.traits.float64 && (isWide(type) || inputs.some(isWide));
  const node = new Node(type.shape, type.dtype, moves ? withFloat64(wanted) : wanted);
  if (node.size === 0) return node.settle(new Storage(node.placement.device, 0));
  node.define(op, params, inputs, numbers);
  if (op.mayFail?.(params)) node.site = callSiteAt(node.place);
  return node;
}

/** The primitive with all but its inputs, as transforms take it. */
const applicable = <Params>(
  op: Primitive<Params>,
  params: Params,
  numbers: Numbers,
  placement: Placement,
): Applicable => ({
  key: op,
  params,
  numbers,
  types: (inputs) =>
    [op.type(inputs, params), ...(op.moreTypes?.(inputs, params) ?? [])].map(({ shape, dtype }) => ({
      shape,
      dtype,
      placement,
    })),
  run(inputs) {
    const nodes = inputs.map(({ node }) => node);
    return op.moreTypes
      ? bindAll(op, params, nodes, numbers, placement)
      : [bind(op, params, nodes, numbers, placement)];
  },
});

const arraysOf = (nodes: readonly Node[]): NDArray[] => nodes.map((node) => new NDArray(node));

/** A lazy array: the result of a primitive. It goes on the first input's device unless told otherwise. */
export function bind<Params, D extends DType = DType>(
  op: Primitive<Params>,
  params: Params,
  inputs: readonly Node[],
  numbers: Numbers = NO_NUMBERS,
  placement: Placement = inputs[0].placement,
): NDArray<D> {
  const level = transforming.current && levelFollowing(inputs);
  if (level) return handTo(level, applicable(op, params, numbers, placement), arraysOf(inputs))[0] as NDArray<D>;
  const node = pendingNode(op, params, inputs, numbers, placement);
  const result = new NDArray<D>(node);
  if (!tracing.current) recorded(node);
  return result;
}

/** All results of a routine that has several. The first must not be empty. */
export function bindAll<Params>(
  op: Primitive<Params>,
  params: Params,
  inputs: readonly Node[],
  numbers = NO_NUMBERS,
  placement: Placement = inputs[0].placement,
): NDArray[] {
  const level = transforming.current && levelFollowing(inputs);
  if (level) return handTo(level, applicable(op, params, numbers, placement), arraysOf(inputs));
  const first = pendingNode(op, params, inputs, numbers, placement);
  first.siblings = (op.moreTypes?.(inputs, params) ?? []).map(({ shape, dtype }, k) =>
    new Node(shape, dtype, first.placement).define(laterResult, { shape, dtype, position: k + 1 }, [first]),
  );
  const results = [first, ...first.siblings].map((node) => new NDArray(node));
  if (!tracing.current) recorded(first);
  return results;
}

/** A new array of the same elements, under another shape or on another device. */
export function reshaped<D extends DType>(a: NDArray<D>, shape: Shape, placement = a.node.placement): NDArray<D> {
  const { node } = a;
  return shape === node.shape && placement === node.placement
    ? new NDArray(node)
    : bind(reshape, shape, [node], NO_NUMBERS, placement);
}
