// A compiled kernel, and how its arguments are laid out in a job.
import { DEBUG, logDebug } from "../../core/debug.js";
import { bytesOf } from "../../core/dtype.js";
import { BuildError } from "../../core/errors.js";
import type { Block } from "../../device/gaps.js";
import type { Kernel, Parameter } from "../../ir/kernel.js";
import { toBinary, toText } from "./assemble.js";
import { type Estimate, estimateCost } from "./cost.js";
import { ARGUMENT_BYTES, MAX_ARGUMENTS } from "./layout.js";
import { printKernel } from "./print.js";
import type { Run } from "./thread.js";

type Encoding = "address" | "word" | "long" | "float32" | "float64";

export interface Executable {
  readonly id: number;
  readonly module: WebAssembly.Module;
  readonly parameters: readonly Parameter[];
  readonly encodings: readonly Encoding[];
  readonly scratchBytes: number;
  readonly cost: Estimate;
}

function encodingOf({ kind, type }: Parameter): Encoding {
  if (kind === "memory") return "address";
  if (type === "float32" || type === "float64") return type;
  return bytesOf(type) === 8 ? "long" : "word";
}

let compiled = 0;

export function compile(kernel: Kernel): Executable {
  const { name, parameters, costParameter } = kernel;
  const refuse = (log: string, cause?: unknown): BuildError =>
    new BuildError(`The embedded device can't build ${name}: ${log}. Split the work into smaller kernels.`, log, {
      cause,
    });
  if (parameters.length > MAX_ARGUMENTS)
    throw refuse(`it has ${parameters.length} arguments, and the limit is ${MAX_ARGUMENTS}`);
  const { functions, scratchBytes } = printKernel(kernel);
  if (DEBUG.sources) logDebug(`source of ${name}\n${toText(functions)}`);
  const binary = toBinary(functions);
  let module: WebAssembly.Module;
  try {
    module = new WebAssembly.Module(binary);
  } catch (error) {
    throw refuse((error as Error).message, error);
  }
  return {
    id: ++compiled,
    module,
    parameters,
    encodings: parameters.map(encodingOf),
    scratchBytes,
    cost: costParameter === undefined ? estimateCost(kernel) : (args) => args[costParameter] as number,
  };
}

export function instantiate({ module }: Executable, memory: WebAssembly.Memory): Run {
  return new WebAssembly.Instance(module, { device: { memory } }).exports.run as Run;
}

export function writeArguments(view: DataView, job: number, { encodings }: Executable, args: readonly unknown[]): void {
  for (let position = 0; position < encodings.length; position++) {
    const address = job + ARGUMENT_BYTES * position;
    const arg = args[position];
    switch (encodings[position]) {
      case "address":
        // An empty array has no buffer.
        view.setUint32(address, (arg as Block | undefined)?.address ?? 0, true);
        break;
      case "word":
        view.setInt32(address, Number(arg), true);
        break;
      case "long":
        view.setBigInt64(address, BigInt(arg as number | bigint), true);
        break;
      case "float32":
        view.setFloat32(address, Number(arg), true);
        break;
      case "float64":
        view.setFloat64(address, Number(arg), true);
        break;
    }
  }
}
