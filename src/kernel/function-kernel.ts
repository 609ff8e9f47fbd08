// `cl.kernel`: a kernel written as an ordinary function.

import { define } from "../array/define.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { dtypeOfTypedArray, type FloatDType } from "../core/dtype.js";
import { sameShape, sizeOf } from "../core/shape.js";
import type { Device } from "../device/device.js";
import { float64Refusal } from "../device/fallback.js";
import type { FaultExplainer } from "../device/faults.js";
import type { Placement } from "../device/registry.js";
import { usesFloat64 } from "../ir/kernel.js";
import { type Box, type Call, type DeviceArray, FIRST_PASS, lengthOf } from "../lang/call.js";
import type { ArrayInput } from "../lang/inputs.js";
import { EMPTY, hull } from "../lang/interval.js";
import { type Grouping, kernelFrame } from "../lang/kernel-frame.js";
import { CALLS_LIBRARY } from "../lang/library.js";
import type { AnyFunction } from "../lang/source.js";
import { type Translation, translate } from "../lang/translate.js";
import { Variants } from "../lang/variants.js";
import { asksForAxis, COOPERATES } from "../lang/work-item.js";
import type { ArrayUse } from "./array-uses.js";
import {
  asArray,
  checkFunctionOptions,
  ENVIRONMENT,
  FUNCTION_OPTIONS,
  type FunctionOptions,
  faultOf,
  isPlainValue,
  type ParsedFunction,
  parse,
  precisionOf,
} from "./function-source.js";
import type { PreparedLaunch } from "./job.js";
import { DEVICE_OPTIONS, type DeviceOptions, Kernel, type Work } from "./kernel.js";
import { groupingOf, type Lowered, lower } from "./lowering.js";
import { boxesOf, type CheckedRange, checkRange, localSizeOf } from "./range.js";
import { runInOrder } from "./sequential.js";
import type { ArgumentsFor, KernelValue, WorkItem } from "./types.js";

/** The options of `cl.kernel`, for a function with the parameters `P`. */
export interface KernelOptions<P extends readonly unknown[] = never> extends FunctionOptions, DeviceOptions<P> {}

interface Variant {
  readonly translation: Translation;
  readonly device: Device;
  readonly dimensions: number;
  readonly float: FloatDType;
  readonly argumentCount: number;
  readonly boundsCheck: boolean;
  readonly cooperates: boolean;
  readonly grouping: Grouping;
  lowered?: Lowered;
}

interface Launch {
  readonly call: Call;
  readonly variant: Variant;
}

/** Whether a run counts as overwriting all of an array. Only the range of its stores is known: that must be exactly
 * the array, or cover it and come from at least as many work-items as it has elements. */
function replaces({ writes, read }: ArrayInput, call: Call): boolean {
  const { lo, hi } = writes.reduce((all, { now }) => hull(all, now), EMPTY);
  const last = lengthOf(read(call) as DeviceArray) - 1;
  return (lo === 0 && hi === last) || (lo <= 0 && hi >= last && sizeOf(call.grid.global) > last);
}

const usesOf = ({ call, variant }: Launch): ArrayUse[] =>
  variant.translation.arrays.map((input) => ({
    array: asArray(input.read(call), input.memory.type),
    name: input.name,
    written: input.memory.writable,
    replaces: input.isRead ? undefined : () => replaces(input, call),
  }));

/** A function of its own, so that a record which is never read keeps no array alive. */
const explainerOf =
  ({ sites, sources }: Translation, numbers: readonly unknown[]): FaultExplainer =>
  (site, value) =>
    faultOf(sites[site], value, sources, numbers);

function compiled(launch: Launch): PreparedLaunch {
  const { call, variant } = launch;
  const { device, translation } = variant;
  variant.lowered ??= lower(device, translation.kernel, variant.grouping, variant.cooperates);
  const { program, launchOf } = variant.lowered;
  device.programs.executable(program);
  const { groups, extra } = launchOf(call.grid.box);
  const { sources, arrays } = translation;
  const numbers = sources.map((source) => (typeof source === "function" ? source(call) : undefined));
  return {
    arrays: usesOf(launch),
    explain: translation.sites.length > 0 ? explainerOf(translation, numbers) : undefined,
    unchecked: !variant.boundsCheck,
    bind(buffers, record, bytes) {
      const args = sources.map((source, at) =>
        typeof source === "function" ? numbers[at] : "read" in source ? buffers[arrays.indexOf(source)] : record,
      );
      args.push(...extra);
      return (pass, timed) => {
        for (let at = 0; pass > 0 && at < sources.length; at++) if (sources[at] === FIRST_PASS) args[at] = pass;
        return device.launch(program, groups, args, { timed, bytes });
      };
    },
  };
}

class FunctionKernel<Args extends readonly unknown[]> extends Kernel<Args> {
  readonly #fn: AnyFunction;
  readonly #options: FunctionOptions;
  readonly #parsed: ParsedFunction;
  readonly #variants = new Variants<Variant>();

  constructor(fn: AnyFunction, options: KernelOptions) {
    super(String(options.name ?? (fn.name || "anonymous")), options);
    this.#fn = fn;
    this.#options = { ...options };
    this.#parsed = parse(this.subject, fn, options);
  }

  protected checkArguments(args: readonly unknown[]): void {
    const least = Math.max(0, this.#fn.length - 1);
    const { params } = this.#parsed.source.tree;
    const most = params.at(-1)?.type === "RestElement" ? Infinity : Math.max(0, params.length - 1);
    if (args.length < least || args.findLastIndex((arg) => arg !== undefined) >= most) {
      const count = args.length < least ? least : most;
      const names = this.#namesOf(count).join(", ");
      throw new TypeError(
        `${this.subject}: after the range it takes ${count} arguments (${names}), not ${args.length}.`,
      );
    }
    args.forEach((arg, at) => {
      if (arg instanceof NDArray || dtypeOfTypedArray(arg) || isPlainValue(arg)) return;
      if (arg === undefined && at >= least) return;
      throw new TypeError(
        `${this.subject}: ${this.#namesOf(at + 1)[at]} must be a number, a boolean, a bigint, an NDArray or a typed ` +
          `array, or a record of numbers with no array in it; got ${describeValue(arg)}.`,
      );
    });
  }

  protected prepare(range: CheckedRange, args: readonly unknown[], placement: Placement): Work {
    const { device } = placement;
    const launches = this.#launchesOf(range, args, device);
    const [first] = launches;
    const { cooperates, translation } = first.variant;
    const refusal = float64Refusal(placement);
    if (refusal && usesFloat64(translation.kernel)) throw refusal;
    if (device.kind !== "sequential" || cooperates || translation.facts.has(CALLS_LIBRARY))
      return launches.map(compiled);
    return () => runInOrder({ subject: this.subject, fn: this.#fn, range, args, uses: usesOf(first) });
  }

  /**
   * The range is not known yet. It is taken to have the axes that the function asks about, or one like its first
   * array.
   */
  protected build(args: readonly unknown[], device: Device): void {
    const array = args.find((arg) => typeof arg === "object" && !isPlainValue(arg)) as DeviceArray | undefined;
    const launchesFor = (sizes: number[]): Launch[] => this.#launchesOf(checkRange(sizes), args, device);
    const flat = launchesFor([Math.max(1, array ? lengthOf(array) : 1)]);
    const last = [2, 1].find((dimension) => flat[0].variant.translation.facts.has(asksForAxis(dimension)));
    for (const launch of last ? launchesFor(Array(last + 1).fill(1)) : flat) compiled(launch);
  }

  #namesOf(count: number): string[] {
    const { params } = this.#parsed.source.tree;
    return Array.from({ length: count }, (_, at) => {
      const parameter = params[at + 1];
      return parameter?.type === "Identifier" ? parameter.name : `argument ${at + 1}`;
    });
  }

  /** How the range is cut depends on whether the kernel uses barriers or local memory, so it is translated first. */
  #launchesOf(range: CheckedRange, args: readonly unknown[], device: Device): Launch[] {
    const { global, offset, passes } = range;
    const { uses } = this.#options;
    const captured = uses?.() ?? [];
    const launchOf = (box: Box): Launch => {
      const call = { fn: this.#fn, args, uses, captured, grid: { global, offset, passes, box } };
      return { call, variant: this.#variantFor(call, range, device) };
    };
    const whole = launchOf({ origin: [0, 0, 0], size: global });
    const { cooperates } = whole.variant;
    const boxes = boxesOf(global, localSizeOf(range, cooperates), cooperates);
    return boxes.length === 1 ? [whole] : boxes.map(launchOf);
  }

  #variantFor(call: Call, range: CheckedRange, device: Device): Variant {
    const { dimensions } = range;
    const argumentCount = call.args.length;
    const debugging = device.kind === "sequential";
    const float = debugging ? "float64" : precisionOf(this.#options, call);
    const groupingFor = (cooperates: boolean): Grouping => groupingOf(range, call.grid.box, cooperates);
    const suits = (variant: Variant): boolean => {
      if (variant.device !== device || variant.dimensions !== dimensions) return false;
      if (variant.float !== float || variant.argumentCount !== argumentCount) return false;
      const { local, physical } = groupingFor(variant.cooperates);
      return sameShape(local, variant.grouping.local) && sameShape(physical, variant.grouping.physical);
    };
    return this.#variants.find(call, suits, (specialisation) => {
      const { name, subject } = this;
      const argumentNames = this.#namesOf(argumentCount);
      const barriersBlock = device.traits.schedule === "gpu";
      const frame = kernelFrame({ name, dimensions, argumentNames, barriersBlock, groupingFor });
      const boundsCheck = this.#options.boundsCheck !== false;
      const settings = { ...this.#parsed, subject, float, debugging, boundsCheck };
      const translation = translate(settings, frame, call, { ...specialisation, ...ENVIRONMENT });
      const cooperates = translation.facts.has(COOPERATES);
      const grouping = groupingFor(cooperates);
      return { translation, device, dimensions, float, argumentCount, boundsCheck, cooperates, grouping };
    });
  }
}

/**
 * Makes a kernel of a function, which then means on any device what it means in JavaScript.
 *
 * @example
 * const scale = cl.kernel((t, out: Float32Array, x: Float32Array, k: number) => { out[t.x] = k * x[t.x]; });
 * await scale.run(x.size, out, x, 0.5);
 */
export const kernel = define(
  "kernel",
  ["operand", [...FUNCTION_OPTIONS, ...DEVICE_OPTIONS]],
  <P extends (KernelValue | undefined)[]>(
    fn: (t: WorkItem, ...args: P) => void,
    options: KernelOptions<NoInfer<P>> = {},
  ): Kernel<ArgumentsFor<P>> => {
    checkFunctionOptions(fn, options);
    return new FunctionKernel(fn as AnyFunction, options as KernelOptions);
  },
);
