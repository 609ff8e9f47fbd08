// A kernel as OpenCL C 1.2, with one line for each operation, since compilers choke on deep expressions.
import { bytesOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import {
  type Body,
  checksForStop,
  contains,
  type Kernel,
  type Label,
  type Memory,
  type Parameter,
  type Statement,
  usesFloat64,
  usesSubgroups,
  walk,
} from "../../ir/kernel.js";
import { subroutinesOf } from "../../ir/legalise/subroutines.js";
import { cType } from "./c-types.js";
import { calleeOf } from "./callees.js";
import type { Dialect } from "./dialect.js";
import {
  EXACT_DIVISION_MACROS,
  elementAt,
  lanePick,
  pointerTo,
  USUAL_MASK,
  ValuePrinter,
  vectorAt,
} from "./print-value.js";

/** Prefixed, so that it can't be a keyword, a built-in function, or the name of the kernel at another `place` in its program. */
export const entryName = (kernel: Kernel, place = 0): string => `k${place || ""}_${kernel.name}`;

function printParameter(parameter: Parameter): string {
  const type = cType(parameter.type);
  if (parameter.kind === "scalar") return `${type} ${parameter.name}`;
  if (parameter.writable) return `__global ${type} *${parameter.name}`;
  return `const __${parameter.space} ${type} *restrict ${parameter.name}`;
}

function printPreamble(kernel: Kernel, dialect: Dialect): string[] {
  const lines = new Set(["#pragma OPENCL FP_CONTRACT OFF"]);
  const enable = (extension: string): unknown => lines.add(`#pragma OPENCL EXTENSION cl_khr_${extension} : enable`);
  if (usesFloat64(kernel) || (dialect.float64 && !dialect.exactDivision)) enable("fp64");
  if (!dialect.float64 && !dialect.exactDivision) lines.add(EXACT_DIVISION_MACROS);
  walk(kernel.body, (statement) => {
    if (statement.kind !== "value") return;
    const { instruction, type } = statement;
    const callee = calleeOf(statement, dialect);
    if (callee) lines.add(callee.source);
    if (instruction.op === "atomic" && bytesOf(type) === 8 && !instruction.inHalves) {
      enable(/^(min|max|and|or|xor)$/.test(instruction.update) ? "int64_extended_atomics" : "int64_base_atomics");
    }
  });
  return [...lines];
}

/** Overloads that move a vector in one piece. An int offset matches the kernel's calls better than the driver's size_t. */
function printWholeMoves(kernel: Kernel): string[] {
  const lines = new Set<string>();
  const overload = (result: string, rest: string): unknown =>
    lines.add(`static inline ${result} __attribute__((overloadable)) ${rest}`);
  walk(kernel.body, (s) => {
    if (s.kind === "store" && s.value.lanes > s.index.lanes) {
      const [{ type, space }, { lanes }] = [s.memory, s.value];
      const parameters = `${cType(type, lanes)} v, int zero, __${space} ${cType(type)} *p`;
      overload("void", `vstore${lanes}(${parameters}) { __builtin_memcpy(p, &v, sizeof v); }`);
    } else if (s.kind === "value" && s.instruction.op === "load" && s.lanes > s.args[0].lanes) {
      const [vector, pointer] = [cType(s.type, s.lanes), `const __${s.instruction.memory.space} ${cType(s.type)} *p`];
      overload(
        vector,
        `vload${s.lanes}(int zero, ${pointer}) { ${vector} v; __builtin_memcpy(&v, p, sizeof v); return v; }`,
      );
    }
  });
  return [...lines];
}

class BodyPrinter {
  readonly lines: string[] = [];
  readonly #values: ValuePrinter;
  readonly #jumpedTo = new Set<Label>();

  constructor(dialect: Dialect) {
    this.#values = new ValuePrinter(dialect);
  }

  /** `innermost` is the loop or block that a plain `break` leaves. */
  print(body: Body, indent: string, innermost?: Label): void {
    const values = this.#values;
    const line = (text: string | undefined): unknown => text && this.lines.push(indent + text);
    for (const s of body) {
      switch (s.kind) {
        case "value":
          line(values.define(s));
          break;
        case "set":
          line(`r${s.variable.id} = ${values.operand(s.value, USUAL_MASK)};`);
          break;
        case "store":
          line(this.#store(s));
          break;
        case "if":
          line(`if (${values.name(s.condition)}) {`);
          this.print(s.whenTrue, `${indent}  `, innermost);
          if (s.whenFalse.length > 0) line("} else {");
          this.print(s.whenFalse, `${indent}  `, innermost);
          line("}");
          break;
        case "loop":
        case "block":
          line(s.kind === "loop" ? "for (;;) {" : "do {");
          this.print(s.body, `${indent}  `, s.label);
          line(s.kind === "loop" ? "}" : "} while (0);");
          if (this.#jumpedTo.has(s.label)) line(`after${s.label.id}:;`);
          break;
        case "break":
          if (s.label !== innermost) this.#jumpedTo.add(s.label);
          line(s.label === innermost ? "break;" : `goto after${s.label.id};`);
          break;
        case "barrier":
          line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
          break;
        default:
          s satisfies never;
      }
    }
  }

  #store({ memory, index, value, aligned }: Extract<Statement, { kind: "store" }>): string {
    const [at, stored] = [this.#values.name(index), this.#values.name(value)];
    const { lanes } = value;
    if (lanes === 1) return `${elementAt(memory, at)} = ${stored};`;
    if (index.lanes > 1) {
      return range(lanes)
        .map((lane) => `${memory.name}[${lanePick(at, lane)}] = ${lanePick(stored, lane)};`)
        .join(" ");
    }
    return aligned
      ? `${vectorAt(memory, at, lanes)} = ${stored};`
      : `vstore${lanes}(${stored}, 0, ${pointerTo(memory, at)});`;
  }
}

const CLANG_ROUNDINGS: Readonly<Record<string, string>> = {
  floor: "floor",
  ceil: "ceil",
  trunc: "trunc",
  rint: "roundeven",
};

/** Puts Clang's own rounding functions in place of the driver's. */
function printRoundings(kernel: Kernel): string[] {
  const used = new Set<string>();
  walk(kernel.body, (s) => s.kind === "value" && s.instruction.op in CLANG_ROUNDINGS && used.add(s.instruction.op));
  return [...used].map((op) => {
    const builtIn = `__builtin_elementwise_${CLANG_ROUNDINGS[op]}`;
    return `#if __has_builtin(${builtIn})\n#undef ${op}\n#define ${op} ${builtIn}\n#endif`;
  });
}

const loadsFrom = (body: Body, memory: Memory): boolean =>
  contains(body, (s) => s.kind === "value" && s.instruction.op === "load" && s.instruction.memory === memory);

const isLoadedOnBothSides = (body: Body, memory: Memory): boolean =>
  contains(body, (s) => s.kind === "if" && loadsFrom(s.whenTrue, memory) && loadsFrom(s.whenFalse, memory));

function printScratch(memory: Memory, kernel: Kernel, dialect: Dialect): string[] {
  const { space, name, length } = memory;
  const type = `__${space} ${cType(memory.type)}`;
  const array = (as: string): string =>
    `  ${type} ${as}[${length}] __attribute__((aligned(${16 * bytesOf(memory.type)})));`;
  if (!dialect.hiddenZero || space !== "local" || !isLoadedOnBothSides(kernel.body, memory)) return [array(name)];
  // An offset that the compiler can't see to be 0 keeps it from inferring any alignment.
  return [
    array(`${name}_array`),
    `  int ${name}_zero;`,
    `  ${dialect.hiddenZero(`${name}_zero`)}`,
    `  ${type} *${name} = ${name}_array + ${name}_zero;`,
  ];
}

function printBody(kernel: Kernel, dialect: Dialect): string[] {
  const body = new BodyPrinter(dialect);
  body.print(kernel.body, "  ");
  return [
    ...kernel.scratch.flatMap((memory) => printScratch(memory, kernel, dialect)),
    // A pass may copy a variable before it is set. In C that is undefined, and Intel's compiler made an endless loop of it.
    ...kernel.variables.map(
      ({ id, type, lanes }) => `  ${cType(type === "bool" && lanes > 1 ? USUAL_MASK : type, lanes)} r${id} = 0;`,
    ),
    ...body.lines,
  ];
}

/** It is not inlined, since a kernel may call it hundreds of times. */
function printSubroutine(subroutine: Kernel, dialect: Dialect): string {
  const { name, parameters } = subroutine;
  const result = parameters[parameters.length - 1];
  return [
    `__attribute__((noinline)) ${cType(result.type)} ${name}_(${parameters.slice(0, -1).map(printParameter).join(", ")}) {`,
    `  ${cType(result.type)} ${result.name}[1];`,
    ...printBody(subroutine, dialect),
    `  return ${result.name}[0];`,
    "}",
  ].join("\n");
}

function printEntry(kernel: Kernel, place: number, dialect: Dialect): string {
  const parameters = kernel.parameters.map(printParameter);
  if (checksForStop(kernel)) parameters.push("volatile __global int *stop");
  return [
    `__kernel __attribute__((reqd_work_group_size(${kernel.groupSize.join(", ")})))`,
    ...(dialect.subgroupAttribute && usesSubgroups(kernel) ? [dialect.subgroupAttribute] : []),
    `void ${entryName(kernel, place)}(${parameters.join(", ")}) {`,
    ...printBody(kernel, dialect),
    "}",
    "",
  ].join("\n");
}

export function printProgram(kernels: readonly Kernel[], dialect: Dialect): string {
  const definitions = kernels.flatMap((kernel) => [
    ...printPreamble(kernel, dialect),
    ...(dialect.splitsVectors ? printWholeMoves(kernel) : []),
    ...(dialect.misroundsNaN ? printRoundings(kernel) : []),
  ]);
  const subroutines = subroutinesOf(kernels).map((subroutine) => printSubroutine(subroutine, dialect));
  return [
    ...new Set(definitions),
    ...subroutines,
    ...kernels.map((kernel, place) => printEntry(kernel, place, dialect)),
  ].join("\n");
}
