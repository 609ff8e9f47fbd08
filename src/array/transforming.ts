// The transforms that are running, such as `grad` and `vmap`. Each is a level, which follows some arrays and is handed
// every operation on them.
import { named } from "../core/call.js";
import { ClarrayError } from "../core/errors.js";
import type { Placement } from "../device/registry.js";
import type { Node, Numbers } from "../graph/node.js";
import type { ArrayType } from "../graph/primitive.js";
import type { NDArray } from "./ndarray.js";

export interface PlacedType extends ArrayType {
  readonly placement: Placement;
}

/** A primitive with its settings, or a function that transforms take as one step. It can be applied to other inputs. */
export interface Applicable<Params = unknown> {
  /** What its rules are found by: the primitive, or the function's name. */
  readonly key: string | { readonly name: string };
  readonly params: Params;
  readonly numbers: Numbers;
  /** Those of its results, if they are known without running it. */
  types?(inputs: readonly ArrayType[]): readonly PlacedType[];
  run(inputs: readonly NDArray[]): NDArray[];
}

export interface Level {
  readonly outer: Level | undefined;
  /** A "derivative" carries tangents along. A "trace" records a function whose arrays have no values. */
  readonly kind: "derivative" | "trace" | "other";
  /** Arrays with a lower serial may not be changed. */
  readonly firstArray?: number;
  follows(node: Node): boolean;
  differentiates(node: Node): boolean;
  /** While it runs, only the levels outside it do. */
  apply(operation: Applicable, inputs: readonly NDArray[]): NDArray[];
}

export const transforming: { current: Level | undefined } = { current: undefined };

/** The first level from `start` outwards that passes a test. */
export function findLevelFrom(start: Level | undefined, test: (level: Level) => boolean): Level | undefined {
  let level = start;
  while (level && !test(level)) level = level.outer;
  return level;
}

export const findLevel = (test: (level: Level) => boolean): Level | undefined =>
  findLevelFrom(transforming.current, test);

export const levelFollowing = (nodes: readonly Node[]): Level | undefined =>
  findLevel((level) => nodes.some((node) => level.follows(node)));

export function atLevel<T>(level: Level | undefined, fn: () => T): T {
  const before = transforming.current;
  transforming.current = level;
  try {
    return fn();
  } finally {
    transforming.current = before;
  }
}

export const handTo = (level: Level | undefined, operation: Applicable, inputs: readonly NDArray[]): NDArray[] =>
  level ? atLevel(level.outer, () => level.apply(operation, inputs)) : operation.run(inputs);

/** What leaves the graph would count as a constant from then on. */
export function refuseToLoseDerivative(node: Node): void {
  if (transforming.current && findLevel((level) => level.differentiates(node)))
    throw new ClarrayError(
      named(
        "this array is being differentiated, and no derivative follows it to the host or through a kernel. Compute " +
          "with the array itself, give the kernel a derivative with cl.customVjp, or take cl.stopGradient(a) as a constant.",
      ),
    );
}
