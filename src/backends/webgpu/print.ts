// A kernel as WGSL, with one line for each operation. The passes of `ir/legalise/` first take out all that WGSL lacks.
import { range } from "../../core/shape.js";
import {
  type Body,
  contains,
  type Kernel,
  type Label,
  type Memory,
  type NativeFunction,
  operandsOf,
  type Statement,
  walk,
} from "../../ir/kernel.js";
import { convergeAtBarriers, deferExits, type Vote } from "../../ir/legalise/barriers.js";
import { tightenFloat32 } from "../../ir/legalise/float32.js";
import { emulateFloat64 } from "../../ir/legalise/float64.js";
import { callMaths } from "../../ir/legalise/maths.js";
import { scalarise } from "../../ir/legalise/scalarise.js";
import { subroutinesOf } from "../../ir/legalise/subroutines.js";
import { inWords } from "../../ir/legalise/words.js";
import { runPasses } from "../../ir/passes/pipeline.js";
import type { Value } from "../../ir/value.js";
import { type Binding, WORD } from "./layout.js";
import { argumentWord, MemoryPrinter } from "./print-memory.js";
import { pinned, printOperation, wgslType } from "./print-value.js";

const VOTE: NativeFunction = {
  name: "vote",
  pure: false,
  source: `var<workgroup> ballot: bool;
fn vote(own: bool) -> bool {
  if (own) { ballot = true; }
  let isCarried = workgroupUniformLoad(&ballot);
  if (isCarried) { ballot = false; workgroupBarrier(); }
  return isCarried;
}`,
};

const vote: Vote = (b, own) => b.native(VOTE, "bool", 1, [own]);

export const legalise = (kernel: Kernel): Kernel =>
  runPasses(kernel, {
    callMaths,
    emulateFloat64,
    scalarise,
    tightenFloat32,
    inWords,
    deferExits: (each) => deferExits(each, vote),
    convergeAtBarriers: (each) => convergeAtBarriers(each, vote),
  });

/** The results of float arithmetic, but for products that only go on being added up: pinning those would halve their speed. */
function valuesToPin({ body }: Kernel): Set<Value> {
  const found = new Set<Value>();
  walk(body, (s) => {
    for (const [position, operand] of operandsOf(s).entries()) {
      const { op } = operand.instruction;
      const isAddedTo = s.kind === "set" || (s.kind === "value" && s.instruction.op === "mad" && position === 2);
      if (operand.type === "float32" && (op === "mad" ? !isAddedTo : op === "add" || op === "sub" || op === "mul"))
        found.add(operand);
    }
  });
  return found;
}

const isGlobalLoad = (s: Statement): boolean =>
  s.kind === "value" &&
  (s.instruction.op === "load" || s.instruction.op === "atomic") &&
  s.instruction.memory.space === "global" &&
  s.instruction.memory.writable;

const indented = (lines: readonly string[]): string[] => lines.map((line) => ` ${line}`);

class FunctionPrinter {
  readonly #kernel: Kernel;
  readonly #memory: MemoryPrinter;
  readonly #names = new Map<Value, string>();
  readonly #pinned: Set<Value>;
  readonly #barrier: string;
  /** WGSL's `break` leaves one level. A longer way goes level by level, with a flag for each label that it leads to. */
  #flagged = new Set<Label>();
  readonly #left = new Set<Label>();

  constructor(kernel: Kernel, memory: MemoryPrinter) {
    this.#kernel = kernel;
    this.#memory = memory;
    this.#pinned = valuesToPin(kernel);
    this.#barrier = contains(kernel.body, isGlobalLoad)
      ? "storageBarrier(); workgroupBarrier();"
      : "workgroupBarrier();";
    walk(kernel.body, (s) => s.kind === "break" && this.#left.add(s.label));
  }

  lines(): string[] {
    const variables = this.#kernel.variables.map(({ id, type }) => `var r${id}: ${wgslType(type)};`);
    const zero = `let zero = ${argumentWord(WORD.zero)};`;
    return indented([zero, ...this.#memory.own, ...variables, ...this.#body(this.#kernel.body, undefined)]);
  }

  #body(body: Body, innermost: Label | undefined): string[] {
    return body.flatMap((s) => this.#statement(s, innermost));
  }

  #statement(s: Statement, innermost: Label | undefined): string | string[] {
    switch (s.kind) {
      case "value":
        return this.#define(s);
      case "set":
        return `r${s.variable.id} = ${this.#name(s.value)};`;
      case "store":
        return this.#memory.store(s.memory, this.#name(s.index), s.value.lanes, this.#name(s.value));
      case "if": {
        const [whenTrue, whenFalse] = [s.whenTrue, s.whenFalse].map((side) => indented(this.#body(side, innermost)));
        const otherwise = whenFalse.length > 0 ? ["} else {", ...whenFalse] : [];
        return [`if (${this.#name(s.condition)}) {`, ...whenTrue, ...otherwise, "}"];
      }
      case "loop":
      case "block":
        return s.kind === "loop" || this.#left.has(s.label) ? this.#labelled(s) : this.#body(s.body, innermost);
      case "break":
        if (s.label === innermost) return "break;";
        this.#flagged.add(s.label);
        return `left${s.label.id} = true; break;`;
      case "barrier":
        return this.#barrier;
    }
  }

  #labelled({ kind, label, body }: Extract<Statement, { body: Body }>): string[] {
    const before = this.#flagged;
    this.#flagged = new Set();
    const inner = indented(this.#body(body, label));
    const declaration = this.#flagged.delete(label) ? [`var left${label.id} = false;`] : [];
    const further = [...this.#flagged].map(({ id }) => `if (left${id}) { break; }`);
    for (const outer of before) this.#flagged.add(outer);
    const [open, close] = kind === "loop" ? ["loop {", "}"] : ["switch (0) { default {", "} }"];
    return [...declaration, open, ...inner, close, ...further];
  }

  #name(value: Value): string {
    return this.#names.get(value) as string;
  }

  /** Constants get names too, since an expression of literals that overflows or divides by 0 is an error. */
  #define(value: Value): string | [] {
    const [name, operands] = [`v${this.#names.size}`, value.args.map((arg) => this.#name(arg))];
    const { instruction } = value;
    this.#names.set(value, instruction.op === "parameter" ? instruction.parameter.name : name);
    if (instruction.op === "parameter") return [];
    if (instruction.op === "atomic" && instruction.update === "compareExchange")
      return this.#compareExchange(name, instruction.memory, operands);
    const expression = this.#expression(value, operands);
    return `let ${name} = ${this.#pinned.has(value) ? pinned(expression) : expression};`;
  }

  /** WGSL's own may fail for no reason. */
  #compareExchange(name: string, memory: Memory, [index, value, expected]: readonly string[]): string {
    const attempt = `atomicCompareExchangeWeak(${this.#memory.pointer(memory, index)}, ${expected}, ${value})`;
    return `var ${name}: u32; loop { let t = ${attempt}; ${name} = t.old_value; if (t.exchanged | (${name} != ${expected})) { break; } }`;
  }

  #expression(value: Value, operands: readonly string[]): string {
    const { instruction } = value;
    switch (instruction.op) {
      case "localId":
        return `i32(item[${instruction.dimension}])`;
      case "groupId":
        return `i32(group[${instruction.dimension}] + ${argumentWord(WORD.firstGroup + instruction.dimension)})`;
      case "groupCount":
        return `i32(${argumentWord(WORD.groupCount + instruction.dimension)})`;
      case "get":
        return `r${instruction.variable.id}`;
      case "address":
        return this.#memory.address(instruction.memory);
      case "load":
        return this.#memory.load(instruction.memory, operands[0], value.lanes);
      case "atomic": {
        const name = instruction.update.replace(/^./, (first) => first.toUpperCase());
        return `atomic${name}(${this.#memory.pointer(instruction.memory, operands[0])}, ${operands[1]})`;
      }
      default:
        return printOperation(value, operands);
    }
  }
}

const printed = new WeakMap<Kernel, string>();

function printSubroutine(subroutine: Kernel): string {
  const { name, parameters } = subroutine;
  const [scalars, result] = [parameters.slice(0, -1), parameters.at(-1) as Memory];
  const memory = new MemoryPrinter(subroutine, "apart");
  const text =
    printed.get(subroutine) ??
    [
      `fn ${name}_(${scalars.map((scalar) => `${scalar.name}: ${wgslType(scalar.type)}`).join(", ")}) -> vec2<u32> {`,
      ` var ${result.name}: array<${memory.elementOf(result)}, 1>;`,
      ...new FunctionPrinter(subroutine, memory).lines(),
      ` return vec2<u32>(${result.name}[0]);`,
      "}",
    ].join("\n");
  printed.set(subroutine, text);
  return text;
}

/** For a kernel that has been through `legalise`. */
export function printKernel(kernel: Kernel, binding: Binding): string {
  const { parameters, groupSize, body } = kernel;
  const memory = new MemoryPrinter(kernel, binding);
  const scalars = range(parameters.length).flatMap((position) => {
    const { kind, name, type } = parameters[position];
    return kind === "scalar"
      ? ` let ${name} = bitcast<${wgslType(type)}>(${argumentWord(WORD.parameters + position)});`
      : [];
  });
  const votes = contains(body, (s) => s.kind === "value" && s.instruction.op === "native");
  return [
    `@group(0) @binding(0) var<uniform> args: array<vec4<u32>, ${Math.ceil((WORD.parameters + parameters.length) / 4)}>;`,
    ...memory.shared,
    ...(votes ? [VOTE.source] : []),
    ...subroutinesOf([kernel]).map(printSubroutine),
    `@compute @workgroup_size(${groupSize.join(", ")})`,
    "fn main(@builtin(local_invocation_id) item: vec3<u32>, @builtin(workgroup_id) group: vec3<u32>) {",
    ...scalars,
    ...new FunctionPrinter(kernel, memory).lines(),
    "}\n",
  ].join("\n");
}
