// The public API, and the only place that knows which back ends exist.
import "./array/print.js";
import { openclBackends } from "./backends/opencl/provider.js";
import { embeddedBackends } from "./backends/wasm/provider.js";
import { useProviders } from "./device/registry.js";

useProviders([openclBackends, embeddedBackends]);

export { set } from "./array/assign.js";
export {
  concat,
  type DiagonalOptions,
  diag,
  type PadOptions,
  pad,
  repeat,
  stack,
  tile,
  tile as repmat,
  tril,
  triu,
} from "./array/compose.js";
export {
  type Arrays,
  type ElementOf,
  type Gathered,
  type GatherOptions,
  gather,
  gatherSync,
  item,
  type ReadOptions,
  submit,
  type ToArrayOptions,
  toArray,
} from "./array/download.js";
export type { Operand } from "./array/elementwise.js";
export { explain } from "./array/explain.js";
export { type AxisOptions, get, take, takeAlongAxis } from "./array/indexing.js";
export {
  arange,
  eye,
  full,
  linspace,
  logspace,
  type MakeOptions,
  ones,
  type SpaceOptions,
  zeros,
} from "./array/make.js";
export { NDArray } from "./array/ndarray.js";
export type { Nested } from "./array/nested.js";
export * from "./array/operators.js";
// biome-ignore format: a list of words
export {
  all, any, argmax, argmin, findFirst, findLast, max, mean, meansq, min, prod, 
  type ReduceOptions, type SpreadOptions,std, sum, sumsq, variance, variance as var,
} from "./array/reduce.js";
// biome-ignore format: a list of words
export {
  type AxesOptions,
  broadcastTo, expandDims, flatten, flip, meshgrid, ndgrid, reshape, roll, squeeze, transpose,
} from "./array/reshape.js";
export type { Complex, Scalar } from "./array/scalar.js";
export { scope } from "./array/scope.js";
export { type IndexItem, type Slice, slice } from "./array/selection.js";
export { type ArrayOptions, array, array as gpuArray, array as oclArray, pinned, to } from "./array/upload.js";
export { opencl } from "./backends/opencl/names.js";
export type { ComplexDType, DType, FloatDType, HostArray, IntegerDType, RealDType, TypedArray } from "./core/dtype.js";
export type { Promote } from "./core/dtype-types.js";
export * from "./core/errors.js";
export type { Shape } from "./core/shape.js";
export type { DeviceKind } from "./device/backend.js";
export type { Stats } from "./device/counters.js";
export { Device } from "./device/device.js";
export { DeviceEvent } from "./device/event.js";
export type { KernelParameter } from "./device/native.js";
export { type KernelProfile, type Profile, profile } from "./device/profile.js";
export { type DeviceSelector, defaultDevice, deviceProblems, devices, setDefaultDevice } from "./device/registry.js";
export { stats } from "./device/stats.js";
/** Reading, writing and filtering pictures, which are arrays of `[height, width]` or `[height, width, channels]`. */
export * as image from "./image/api.js";
export { type LoadOptions, load, type SaveOptions, save } from "./io/arrays.js";
export { type KernelOptions, kernel } from "./kernel/function-kernel.js";
export type { FunctionOptions } from "./kernel/function-source.js";
export { type AnyKernel, type DeviceOptions, Kernel } from "./kernel/kernel.js";
export { getKernelManager, KernelManager, setKernelManager } from "./kernel/manager.js";
export { type MapOperand, type Mapped, map } from "./kernel/map.js";
export { Operation, type OperationParameters, operation } from "./kernel/operation.js";
export { Program, ProgramKernel, program, programFile } from "./kernel/program.js";
export { LocalMemory, local, type ProgramArgument } from "./kernel/program-arguments.js";
export type { ArgumentFor, KernelRange, RandomStream, RangeOptions, Vector, WorkItem } from "./kernel/types.js";
/** Discrete Fourier transforms of any length. */
export * as fft from "./routines/fft/fft.js";
export { nonzero } from "./routines/index/nonzero.js";
export { scatterAdd } from "./routines/index/scatter-add.js";
/** Norms, solvers and factorisations of matrices, and of stacks of them. */
export * as linalg from "./routines/linalg/api.js";
export { type BincountOptions, bincount } from "./routines/order/bincount.js";
export { type Histogram, type HistogramOptions, histogram } from "./routines/order/histogram.js";
export { median, quantile } from "./routines/order/quantiles.js";
export { type SearchOptions, searchsorted, unique } from "./routines/order/search.js";
export { argsort, sort, topK } from "./routines/order/sort.js";
export { type ConvolveOptions, convolve } from "./routines/products/convolve.js";
export { einsum } from "./routines/products/einsum.js";
export { dot, matmul, outer } from "./routines/products/matmul.js";
/** Seeded random arrays. */
export * as random from "./routines/random/generator.js";
export {
  cumargmax,
  cumargmin,
  cummax,
  cummin,
  cumprod,
  cumsum,
  type DiffOptions,
  diff,
} from "./routines/scan/cumulative.js";
