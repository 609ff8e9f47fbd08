// `cl.program`: kernels written in OpenCL C.

import { readSourceFile } from "#host/source-file";
import { define, defineMethods } from "../array/define.js";
import { describeValue } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { BuildError, DeviceError } from "../core/errors.js";
import { sizeOf } from "../core/shape.js";
import { counters } from "../device/counters.js";
import type { Device } from "../device/device.js";
import type { KernelParameter, NativeKernel, NativeProgram, WorkSizes } from "../device/native.js";
import { type Placement, place } from "../device/registry.js";
import type { ArrayUse } from "./array-uses.js";
import type { PreparedLaunch } from "./job.js";
import { DEVICE_OPTIONS, type DeviceOptions, Kernel, type Work } from "./kernel.js";
import { compilerOf, Listing, openclDevice } from "./opencl-c.js";
import { convertArgument, type ProgramArgument } from "./program-arguments.js";
import type { CheckedRange } from "./range.js";

/** A kernel of a `Program`. */
export class ProgramKernel extends Kernel<ProgramArgument[]> {
  /** What the source declares. */
  readonly parameters: readonly KernelParameter[];
  readonly #on: (device: Device) => NativeKernel;

  /** @internal */
  constructor(
    name: string,
    parameters: readonly KernelParameter[],
    on: (device: Device) => NativeKernel,
    options: DeviceOptions<never>,
  ) {
    super(name, options);
    this.parameters = parameters;
    this.#on = on;
  }

  /** @internal */
  protected checkArguments(args: readonly unknown[]): void {
    const { parameters } = this;
    if (args.length === parameters.length) return;
    const declared = parameters.map(({ typeName, name }) => `${typeName} ${name}`).join(", ");
    throw new TypeError(
      `${this.subject}: after the range it takes ${parameters.length} arguments (${declared}), not ${args.length}.`,
    );
  }

  /** @internal */
  protected build(args: readonly unknown[], device: Device): void {
    for (const [at, parameter] of this.#on(device).parameters.entries())
      convertArgument(this.subject, parameter, args[at]);
  }

  /** @internal */
  protected prepare(range: CheckedRange, args: readonly unknown[], { device }: Placement): Work {
    const native = this.#on(device);
    const { parameters } = native;
    const converted = parameters.map((parameter, at) => convertArgument(this.subject, parameter, args[at]));
    const sizes = this.#sizesOf(range, native, device);
    const localBytes = converted.reduce<number>((sum, arg) => sum + (typeof arg === "number" ? arg : 0), 0);
    const { localMemoryBytes } = device.traits;
    if (localBytes > localMemoryBytes) {
      throw new DeviceError(
        `${this.subject}: ${device.name} has ${localMemoryBytes} bytes of local memory, not ${localBytes}.`,
      );
    }
    const pointers = parameters.flatMap(({ space }, at) => (space === "global" || space === "constant" ? at : []));
    const launch: PreparedLaunch = {
      arrays: pointers.map((at): ArrayUse => ({ ...parameters[at], array: converted[at] as ArrayUse["array"] })),
      unchecked: true,
      bind: (buffers, _, bytes) => {
        const bound: unknown[] = converted.map((arg, at) =>
          pointers.includes(at) ? buffers[pointers.indexOf(at)] : arg,
        );
        return (_, timed) =>
          device.enqueue(this.name, { timed, bytes }, (wanted) => native.launch(sizes, bound, wanted));
      },
    };
    return [launch];
  }

  /** The source has its own idea of which items exist, so the range can't be rounded up to whole groups. */
  #sizesOf(
    { dimensions, global, local: given, offset }: CheckedRange,
    native: NativeKernel,
    device: Device,
  ): WorkSizes {
    const local = (given ?? native.requiredGroup)?.slice(0, dimensions);
    if (local?.some((size, d) => global[d] % size !== 0)) {
      throw new RangeError(
        `${this.subject}: the local size [${local}] doesn't divide the range [${global.slice(0, dimensions)}]. ` +
          "Round the range up and test the id in the kernel, or leave local out.",
      );
    }
    if (local && sizeOf(local) > Math.max(native.maxGroupSize, device.traits.maxGroupSize)) {
      throw new DeviceError(
        `${this.subject}: ${device.name} takes groups of up to ${native.maxGroupSize} items, not [${local}].`,
      );
    }
    return { global: global.slice(0, dimensions), local, offset: offset.slice(0, dimensions) };
  }
}

/** OpenCL C that has been built. `cl.program` and `cl.programFile` make one. */
export class Program {
  static {
    defineMethods(this, { kernel: ["value", DEVICE_OPTIONS] });
  }

  /** The kernels that the source defines. */
  readonly kernelNames: readonly string[];
  readonly #listing: Listing;
  readonly #options: string;
  readonly #first: NativeProgram;
  readonly #built = new Map<Device, NativeProgram | Error>();
  readonly #kernels = new Map<string, ProgramKernel>();

  /** @internal */
  constructor(listing: Listing, options: string) {
    this.#listing = listing;
    this.#options = options;
    const { device } = place();
    this.#first = this.#on(device.backend.native ? device : openclDevice("program"));
    this.kernelNames = [...this.#first.kernels.keys()];
  }

  /** The OpenCL C. */
  get source(): string {
    return this.#listing.text;
  }

  /** One of the kernels. With no options, it is the same object each time. */
  kernel(name: string, options?: DeviceOptions<never>): ProgramKernel {
    const parameters = this.#first.kernels.get(name)?.parameters;
    if (!parameters) {
      throw new RangeError(
        `program: there is no kernel ${describeValue(name)}. The source has [${this.kernelNames.join(", ")}].`,
      );
    }
    const on = (device: Device): NativeKernel => {
      const found = this.#on(device).kernels.get(name);
      if (found) return found;
      throw new DeviceError(`program: on ${device.name} the source has no kernel "${name}".`);
    };
    if (options !== undefined) return new ProgramKernel(name, parameters, on, options);
    if (!this.#kernels.has(name)) this.#kernels.set(name, new ProgramKernel(name, parameters, on, {}));
    return this.#kernels.get(name) as ProgramKernel;
  }

  #on(device: Device): NativeProgram {
    const known = this.#built.get(device);
    if (known instanceof Error) throw known;
    if (known && !known.stale) return known;
    const compiler = compilerOf("program", device);
    try {
      const built = this.#listing.building("program", () => compiler.build(this.#listing.numbered, this.#options));
      counters.compiles++;
      this.#built.set(device, built);
      return built;
    } catch (error) {
      if (error instanceof BuildError) this.#built.set(device, error);
      throw error;
    }
  }
}

function checkText(name: string, text: unknown): string {
  if (typeof text === "string" && !text.includes("\0")) return text;
  throw new TypeError(
    named(`${name} must be text; got ${typeof text === "string" ? "a NUL character" : describeValue(text)}.`),
  );
}

/**
 * Builds OpenCL C. It needs an OpenCL device.
 *
 * @example cl.program("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }").kernel("twice").run(n, x)
 */
export const program = define("program", ["value", "operand"], (source: string, buildOptions: string = ""): Program => {
  const listing = new Listing("source.cl", checkText("the source", source));
  return new Program(listing, checkText("buildOptions", buildOptions));
});

/** Builds a file of OpenCL C, which can `#include` those beside it. */
export const programFile = define(
  "programFile",
  ["value", "operand"],
  (path: string | URL, buildOptions: string = ""): Program => {
    const { text, name, folder } = readSourceFile(path instanceof URL ? path : checkText("the path", path));
    // Drivers split their options at spaces, and don't agree on quoting.
    const include = /[\s"']/.test(folder) ? "" : ` -I ${folder}`;
    return new Program(new Listing(name, checkText(name, text)), checkText("buildOptions", buildOptions) + include);
  },
);
