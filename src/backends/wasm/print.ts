// Turns a kernel into the functions of a module: the entry, one group's work, and the maths functions that it calls.
import { bytesOf } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import { Builder } from "../../ir/builder.js";
import {
  hasBarrier,
  type Kernel,
  type MathsOp,
  type Memory,
  type Parameter,
  type ScalarType,
} from "../../ir/kernel.js";
import { arityOf, buildMaths } from "../../ir/maths/expand.js";
import { runPasses } from "../../ir/passes/pipeline.js";
import type { Value } from "../../ir/value.js";
import { load } from "./accesses.js";
import { serialise } from "./barriers.js";
import { BodyPrinter, registersFor, type Surroundings } from "./body.js";
import { type Code, FunctionCode, i32, op, opWith } from "./code.js";
import { inlineMaths } from "./inline-maths.js";
import { type Form, formOf, type Held } from "./lanes.js";
import { ARGUMENT_BYTES, alignUp, GROUP_COUNTS } from "./layout.js";

export interface PrintedKernel {
  readonly functions: readonly FunctionCode[];
  /** The local and private memory that each thread needs. */
  readonly scratchBytes: number;
}

/** `run(job, scratch, y, z, x, endX)` runs a stretch of one row of groups. */
function entryFunction(): FunctionCode {
  const fn = new FunctionCode("run");
  const [job, scratch, y, z, x, endX] = Array.from({ length: 6 }, () => fn.parameter("i32"));
  // V8 moves to optimised code only at a call, so each group is one.
  fn.repeat(x, endX, () => fn.add(opWith("call", 1, job, scratch, x, y, z)));
  return fn;
}

const mathsFunctions = new Map<string, FunctionCode>();

/** Made once for all modules, since it uses nothing from around it. */
function mathsFunction(maths: MathsOp, form: Form, around: Surroundings): FunctionCode {
  const name = `${maths}_${form.type}x${form.lanes}`;
  const known = mathsFunctions.get(name);
  if (known) return known;

  const b = new Builder(name);
  const variables = Array.from({ length: arityOf(maths) }, () => b.declare(form.type, form.lanes));
  const args = variables.map((variable) => b.get(variable));
  b.set(variables[0], buildMaths(b, maths, args));
  const fn = new FunctionCode(name);
  const printer = new BodyPrinter(fn, around);
  const operands = variables.map(() => registersFor(form, (type) => fn.parameter(type)));
  variables.forEach((variable, position) => {
    printer.variables.set(variable, operands[position]);
  });
  printer.print(b.finish().body);
  fn.results.push(...operands[0].parts.map(({ local }) => local.type));
  fn.add(op("return", ...operands[0].parts));
  mathsFunctions.set(name, fn);
  return fn;
}

class ModulePrinter implements Surroundings {
  readonly functions: FunctionCode[];
  scratchBytes = 0;
  readonly #inputs = new Map<Parameter, Held>();
  readonly #ids: Record<"localId" | "groupId" | "groupCount", readonly Code[]>;

  constructor(kernel: Kernel) {
    const fn = new FunctionCode(`kernel_${kernel.name}`);
    this.functions = [entryFunction(), fn];
    const [job, scratch, ...groupId] = Array.from({ length: 5 }, () => fn.parameter("i32"));
    const fromJob = (type: ScalarType, offset: number): Held => load(fn, formOf(type, 1), { base: job, offset });
    kernel.parameters.forEach((parameter, position) => {
      const type = parameter.kind === "scalar" ? parameter.type : "uint32";
      this.#inputs.set(parameter, fromJob(type, ARGUMENT_BYTES * position));
    });
    // Items run one after another, so they can share their private memory too.
    for (const memory of kernel.scratch) {
      const base = fn.hold("i32", op("i32.add", scratch, i32(this.scratchBytes)));
      this.#inputs.set(memory, { ...formOf("uint32", 1), parts: [base] });
      this.scratchBytes += alignUp(memory.length * bytesOf(memory.type));
    }
    const groupCount = groupId.map((_, dimension) => fromJob("int32", GROUP_COUNTS + 4 * dimension).parts[0]);
    const localId = groupId.map(() => fn.variable("i32"));
    this.#ids = { localId, groupId, groupCount };

    const overItems = (dimension: number): void => {
      if (dimension < 0) new BodyPrinter(fn, this).print(kernel.body);
      else if (kernel.groupSize[dimension] === 1) overItems(dimension - 1);
      else {
        fn.set(localId[dimension], i32(0));
        fn.repeat(localId[dimension], i32(kernel.groupSize[dimension]), () => overItems(dimension - 1));
      }
    };
    overItems(2);
  }

  input({ instruction }: Value): Held {
    if (instruction.op === "parameter") return this.#inputs.get(instruction.parameter) as Held;
    if (!("dimension" in instruction)) throw new TypeError(`IR: ${instruction.op} is no input`);
    return { ...formOf("int32", 1), parts: [this.#ids[instruction.op][instruction.dimension]] };
  }

  baseOf(memory: Memory): Code {
    return (this.#inputs.get(memory) as Held).parts[0];
  }

  callee(maths: MathsOp, form: Form): number {
    const fn = mathsFunction(maths, form, this);
    return this.functions.includes(fn) ? this.functions.indexOf(fn) : this.functions.push(fn) - 1;
  }
}

export function printKernel(kernel: Kernel): PrintedKernel {
  const itemsWait = sizeOf(kernel.groupSize) > 1 && kernel.body.some(hasBarrier);
  const passes = { serialise: itemsWait ? serialise : undefined, expandMaths: inlineMaths };
  return new ModulePrinter(runPasses(kernel, passes));
}
