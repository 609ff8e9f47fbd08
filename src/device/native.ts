// What a back end supplies in order to run OpenCL C that users wrote.
import type { RealDType } from "../core/dtype.js";
import type { Fence } from "./backend.js";

/** One parameter of a kernel in OpenCL C. */
export interface KernelParameter {
  readonly name: string;
  /** As it is declared, such as `float4*`. */
  readonly typeName: string;
  /** `value` for one that is not a pointer. */
  readonly space: "global" | "constant" | "local" | "value";
  /** Of the elements. Undefined for a type that has no dtype, such as a struct. */
  readonly dtype: RealDType | undefined;
  /** 1, or the size of a vector type. */
  readonly lanes: number;
  /** Whether it points to global memory that is not `const`. */
  readonly written: boolean;
}

export interface WorkSizes {
  readonly global: readonly number[];
  readonly local?: readonly number[];
  readonly offset?: readonly number[];
}

export interface NativeKernel {
  readonly parameters: readonly KernelParameter[];
  /** The group size that the source asks for, if it does. */
  readonly requiredGroup: readonly number[] | undefined;
  readonly maxGroupSize: number;
  /** An argument is a buffer for global or constant memory, a count of bytes for local memory, and else its bytes. */
  launch(sizes: WorkSizes, args: readonly unknown[], timed: boolean): Fence | undefined;
}

export interface NativeProgram {
  readonly kernels: ReadonlyMap<string, NativeKernel>;
  /** Whether the device has been reset since this was built. */
  readonly stale: boolean;
}

export interface NativeCompiler {
  build(source: string, options: string): NativeProgram;
  typeName(dtype: RealDType): string;
}
