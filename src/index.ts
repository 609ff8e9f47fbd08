// The public API.

import { providers } from "#backends";
import { defineMethods, installMethods, passHalvesTo } from "./array/define.js";
import { NDArray } from "./array/ndarray.js";
import { Device } from "./device/device.js";
import { DeviceEvent } from "./device/event.js";
import { useProviders } from "./device/registry.js";
import * as functions from "./numpy/api.js";

useProviders(providers);
installMethods(functions);
passHalvesTo(functions);
defineMethods(NDArray, { dispose: [], toString: [] });
defineMethods(Device, { supports: ["operand"], emulates: ["operand"], reset: [], toString: [] });
// biome-ignore lint/suspicious/noThenProperty: this only names the method
defineMethods(DeviceEvent, { wait: [], waitSync: [], then: ["operand", "operand"] });

export type { MakeOptions } from "./array/fill.js";
export { NDArray } from "./array/ndarray.js";
export type { Nested } from "./array/nested.js";
export type { Common } from "./array/operand-types.js";
export type { Operand } from "./array/operands.js";
export type { AxesOptions, AxisOptions, ReduceOptions } from "./array/reduce.js";
export type { Complex, Scalar } from "./array/scalar.js";
export type { IndexItem, Slice } from "./array/selection.js";
export type { Size, Sizes } from "./array/sizes.js";
export type { Tree } from "./array/tree.js";
export type {
  ComplexDType,
  DType,
  FloatDType,
  HalfDType,
  HostArray,
  IntegerDType,
  Promote,
  RealDType,
  TypedArray,
} from "./core/dtype.js";
export * from "./core/errors.js";
export type { Shape } from "./core/shape.js";
export type { DeviceKind } from "./device/backend.js";
export type { Stats } from "./device/counters.js";
export { Device } from "./device/device.js";
export { DeviceEvent } from "./device/event.js";
export type { KernelParameter } from "./device/native.js";
export type { KernelProfile, Profile } from "./device/profile.js";
export type { DeviceSelector } from "./device/registry.js";
/** Discrete Fourier transforms of any length. */
export * as fft from "./fft/api.js";
/** Reading, writing and filtering pictures, which are arrays of `[height, width]` or `[height, width, channels]`. */
export * as image from "./image/api.js";
export { type ArrayFormat, encode, type LoadOptions, load, type SaveOptions, save } from "./io/arrays.js";
export { type KernelOptions, kernel } from "./kernel/function-kernel.js";
export type { FunctionOptions } from "./kernel/function-source.js";
export { type AnyKernel, type DeviceOptions, Kernel } from "./kernel/kernel.js";
export { getKernelManager, KernelManager, setKernelManager } from "./kernel/manager.js";
export { type MapOperand, type Mapped, map } from "./kernel/map.js";
export { Operation, type OperationParameters, operation } from "./kernel/operation.js";
export { Program, ProgramKernel, program, programFile } from "./kernel/program.js";
export { LocalMemory, local, type ProgramArgument } from "./kernel/program-arguments.js";
export type { ArgumentFor, KernelRange, RandomStream, RangeOptions, Vector, WorkItem } from "./kernel/types.js";
/** Norms, solvers and factorisations of matrices, and of stacks of them. */
export * as linalg from "./linalg/api.js";
export { type PolyfitOptions, polyfit } from "./linalg/polyfit.js";
/** The layers of neural networks, as functions. Channels come last. */
export * as nn from "./nn/api.js";
export * from "./numpy/api.js";
export * from "./numpy/devices.js";
export * from "./numpy/einsum.js";
export type * from "./numpy/methods.js";
/** The numbers of the OpenCL standard. They need no driver. */
export * as opencl from "./numpy/opencl.js";
/** Assertions about arrays, for any test runner. */
export * as testing from "./numpy/testing.js";
/** Walks trees: an array, or lists and records of trees. */
export * as tree from "./numpy/tree.js";
/** Optimisers, for trees of parameters. */
export * as optim from "./optim/api.js";
/** Seeded random arrays. */
export * as random from "./random/generator.js";
/** Windows, convolution by FFT, resampling and spectra, as in `scipy.signal`. */
export * as signal from "./signal/api.js";
/** Sparse matrices, and iterative solvers. */
export * as sparse from "./sparse/api.js";
/** Special functions. */
export * as special from "./special/api.js";
export { checkpoint, customVjp, stopGradient } from "./transforms/custom.js";
export {
  type Gradient,
  type GradOptions,
  grad,
  hessian,
  type Jacobian,
  jacobian,
  jvp,
  type ValueAndGrad,
  type ValueAndGradOptions,
  valueAndGrad,
  vjp,
} from "./transforms/gradients.js";
export { type ScanOptions, scan, whileLoop } from "./transforms/loops.js";
export { type Axes, type VmapOptions, vmap } from "./transforms/vmap.js";
