// What a routine (a scan, a sort, a product) is given in order to write kernels of its own.

import type { Shape } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import type { Device } from "../device/device.js";
import type { Builder } from "../ir/builder.js";
import type { Memory, ScalarType, Triple } from "../ir/kernel.js";
import type { Element } from "../ir/ops/complex.js";
import type { Operand, Value } from "../ir/value.js";
import type { ArrayType } from "./primitive.js";
import type { Coords, Index } from "./symbolic.js";

/** A row-major buffer in a plan: an input, a result or a temporary. Complex data is interleaved. */
export type Slot = ArrayType;

export interface Routine {
  /**
   * For each input, about how often `read` takes each element; what is cheap enough to compute that often is fused in.
   * 0, the default, asks for the input in a buffer.
   */
  readonly readCounts?: readonly number[];
  /** Whether the first result is made only by `write`, each element once, so that consumers can be fused in. */
  readonly streams?: boolean;
  /** Called once for each combination of shapes. The plan is then replayed, so it can't depend on the data. */
  plan(plan: RoutinePlan): void;
}

/** `count` neighbouring positions at once. */
export interface Lanes {
  readonly count: number;
  /** What the first is sure to be a multiple of. */
  readonly multipleOf: number;
}

export interface KernelWriter {
  readonly b: Builder;
  /** int32, or int64 if any array here is too large for that. */
  readonly indexType: ScalarType;
  /** A size or stride as a parameter of the index type, so that other shapes share the compiled kernel. */
  size(value: number): Value;
  /** The same, but never merged with an equal one, so that sizes which happen to be equal make no new variant. */
  sizes(...values: number[]): Value[];
  /** A parameter of the index type whose value each `launch` gives, in the order of these calls. */
  varying(): Value;
  /** A slot's buffer. If the kernel writes it, say so the first time. */
  memory(slot: Slot, access: "read" | "write"): Memory;
  /** An integer from 0 to `length - 1` as an index. It may be a vector, or with `lanes` the first of several. */
  index(value: Value, length: number, lanes?: Lanes): Index;
  /** The value of an index, as a vector if it has lanes. */
  valueAt(index: Index): Value;
  /** Loads and stores take the best form for the lanes of `at`. A part that is the same in all lanes is a scalar. */
  load(slot: Slot, at: Coords): Element;
  store(slot: Slot, at: Coords, element: Element): void;
}

export interface RoutineKernel extends KernelWriter {
  /** An element of an input, which is computed on the spot if it was fused in. `at` must be in range. */
  read(input: number, at: Coords): Element;
  /** Stores an element of the first result, or what its fused consumers make of it. */
  write(at: Coords, element: Element): void;
  /** The node's run-time numbers. */
  readonly offsets: Coords;
  readonly scalars: readonly Value[];
  /** Reports an error through the rule's `explainFault` if `condition` holds. */
  fail(condition: Value, value: Value, site?: Operand): void;
}

/** Queues a kernel. `varying` has a number for each such parameter, and `swap` puts other slots in place of its own. */
export type Launcher = (groups: number | Triple, varying?: readonly number[], swap?: ReadonlyMap<Slot, Slot>) => void;

export interface RoutinePlan {
  readonly device: Device;
  readonly traits: Traits;
  readonly inputs: readonly ArrayType[];
  /** The buffer of an input whose read count is 0. It must not be written. */
  input(position: number): Slot;
  /** The buffer of a result. Not for the first of a routine that `streams`. */
  result(position?: number): Slot;
  /** Uninitialised. It lives from the first launch that uses it to the last. */
  temporary(type: ArrayType): Slot;
  /** A table that depends on `key` alone. The launches of `make` are left out while the device still has it. */
  table(key: string, make: () => Slot): Slot;
  /** How far an input's memory moves for one step along an axis: 1 if it is contiguous there, 0 if broadcast. */
  strideOf(input: number, axis: number): number;
  kernel(name: string, groupSize: number | Triple, build: (k: RoutineKernel) => void): Launcher;
  /** Launches `body` for every element of `shape`, in vectors of at most `maxLanes`, or of so many `registers`. It is built more than once. */
  forEach(
    name: string,
    shape: Shape,
    body: (k: RoutineKernel, at: Coords) => void,
    maxLanes?: number,
    registers?: number,
  ): void;
}
