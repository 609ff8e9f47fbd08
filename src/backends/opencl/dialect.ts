// What the printer must know about a device's compiler, and how abilities beyond OpenCL 1.2 are found and stated.
import type { Traits } from "../../device/backend.js";
import type { Intrinsic, NativeFunction, ScalarType } from "../../ir/kernel.js";
import type { Passes } from "../../ir/passes/pipeline.js";

/** The functions behind the instructions that OpenCL C 1.2 lacks, by the type of their result. */
export type Intrinsics = Partial<Record<Intrinsic | "atomicAdd", Partial<Record<ScalarType, NativeFunction>>>>;

export interface Dialect {
  readonly float64: boolean;
  readonly fusedMultiplyAdd: boolean;
  /** Whether float32 `/` and `sqrt` can be asked to round as IEEE 754 says. */
  readonly exactDivision: boolean;
  /** Whether its `vloadN` and `vstoreN` move each element by itself, as PoCL's do. */
  readonly splitsVectors?: boolean;
  /** Whether its `floor` and the like give garbage or crash on a NaN that the compiler can foresee, as PoCL 3.1's do. */
  readonly misroundsNaN?: boolean;
  /** Whether a build crashes it while anything else runs, as with Oclgrind, whose programs share one LLVM context. */
  readonly buildsAlone?: boolean;
  readonly intrinsics?: Intrinsics;
  /** What a kernel with subgroup operations needs ahead of its name, and among its build options. */
  readonly subgroupAttribute?: string;
  readonly subgroupOptions?: string;
  /**
   * For a compiler that can fault on loads from local memory that are aligned in only one of two branches: a statement
   * that sets an int to 0 in a way that the compiler can't see through.
   */
  readonly hiddenZero?: (name: string) => string;
  readonly passes?: Passes;
}

/** A device's answers to `clGetDeviceInfo`. */
export interface DeviceQueries {
  has(extension: string): boolean;
  text(property: number): string;
  number(property: number): number;
  /** A list of `size_t`. */
  numbers(property: number): number[];
}

export interface Extras {
  readonly traits?: Partial<Traits>;
  readonly dialect?: Partial<Dialect>;
}
