// The public API, and the only place that knows which back ends exist.
import "./array/print.js";
import { openclBackends } from "./backends/opencl/provider.js";
import { embeddedBackends } from "./backends/wasm/provider.js";
import { useProviders } from "./device/registry.js";

useProviders([openclBackends, embeddedBackends]);

export { set } from "./array/assign.js";
export { concat, diag, pad, repeat, stack, tile, tile as repmat, tril, triu } from "./array/compose.js";
export { type Gathered, gather, gatherSync, item, submit, toArray } from "./array/download.js";
export type { Operand } from "./array/elementwise.js";
export { explain } from "./array/explain.js";
export { get, take, takeAlongAxis } from "./array/indexing.js";
export { arange, eye, full, linspace, logspace, ones, zeros } from "./array/make.js";
export { NDArray } from "./array/ndarray.js";
export * from "./array/operators.js";
// biome-ignore format: a list of words
export {
  all, any, argmax, argmin, findFirst, findLast, max, mean, meansq, min, prod, std, sum, sumsq, variance, variance as var,
} from "./array/reduce.js";
// biome-ignore format: a list of words
export {
  broadcastTo, expandDims, flatten, flip, meshgrid, ndgrid, reshape, roll, squeeze, transpose,
} from "./array/reshape.js";
export type { Complex, Scalar } from "./array/scalar.js";
export { scope } from "./array/scope.js";
export { type IndexItem, type Slice, slice } from "./array/selection.js";
export { array, array as gpuArray, array as oclArray, pinned, to } from "./array/upload.js";
export { opencl } from "./backends/opencl/names.js";
export type { DType, HostArray, TypedArray } from "./core/dtype.js";
export * from "./core/errors.js";
export type { DeviceKind } from "./device/backend.js";
export type { Stats } from "./device/counters.js";
export { Device } from "./device/device.js";
export { DeviceEvent } from "./device/event.js";
export type { KernelParameter } from "./device/native.js";
export { type KernelProfile, type Profile, profile } from "./device/profile.js";
export { type DeviceSelector, defaultDevice, deviceProblems, devices, setDefaultDevice } from "./device/registry.js";
export { stats } from "./device/stats.js";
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
export * as fft from "./routines/fft/fft.js";
export { nonzero } from "./routines/index/nonzero.js";
export { scatterAdd } from "./routines/index/scatter-add.js";
export * as linalg from "./routines/linalg/api.js";
export { bincount } from "./routines/order/bincount.js";
export { histogram } from "./routines/order/histogram.js";
export { median, quantile } from "./routines/order/quantiles.js";
export { searchsorted, unique } from "./routines/order/search.js";
export { argsort, sort, topK } from "./routines/order/sort.js";
export { convolve } from "./routines/products/convolve.js";
export { einsum } from "./routines/products/einsum.js";
export { dot, matmul, outer } from "./routines/products/matmul.js";
export * as random from "./routines/random/generator.js";
export { cumargmax, cumargmin, cummax, cummin, cumprod, cumsum, diff } from "./routines/scan/cumulative.js";
