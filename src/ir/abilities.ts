// The parts of the IR that only some devices have. Kernels are chosen by these, and never by a device's maker.
import { bytesOf } from "../core/dtype.js";
import { contains, type Kernel, type Statement } from "./kernel.js";

/** Hardware for `matrixMultiplyAdd`. */
export interface MatrixUnit {
  /** TF32 is a float32 of which only 11 significant bits are read. Its sums are float32. */
  readonly factors: "tf32" | "float64";
  /** The sum's rows and columns, and the depth of the product. */
  readonly shape: readonly [rows: number, columns: number, depth: number];
  /** Its peak rate over that of plain multiply-adds of the sums' type. */
  readonly speedup: number;
}

export interface Abilities {
  /** Without it, float64 is emulated, and so is best avoided where float32 will do. */
  readonly float64: boolean;
  readonly addressType: "int32" | "int64";
  /** How many neighbouring items of a one-dimensional group share subgroup operations: at most 32, and 1 without them. */
  readonly subgroupSize: number;
  /** Whether floats in global memory can be added by one atomic instruction. For float32 it may flush subnormals. */
  readonly floatAtomics: boolean;
  readonly atomics64: boolean;
  readonly matrixUnits: readonly MatrixUnit[];
  /** Whether groups start in order and, once started, finish. Only then may a group wait for an earlier one. */
  readonly forwardProgress: boolean;
  /** Whether a running kernel can see `stopRequested`. */
  readonly stopFlag?: boolean;
}

const isAtomic64 = (s: Statement): boolean =>
  s.kind === "value" && s.instruction.op === "atomic" && bytesOf(s.type) === 8 && !s.instruction.inHalves;

/** What a user's work may need and a device lack, in words. */
export function missingAbility(kernel: Kernel, { atomics64 }: Abilities): string | undefined {
  return !atomics64 && contains(kernel.body, isAtomic64) ? "64-bit atomics" : undefined;
}
