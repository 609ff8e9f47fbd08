// Writes functions out as a module, in binary for V8 or as text for people. The first function is exported as `run`.
import { range } from "../../core/shape.js";
import { type Code, FunctionCode, OPENERS, op, type WasmType } from "./code.js";
import { MAX_PAGES } from "./layout.js";
import { opcodeOf } from "./opcodes.js";

const TYPE_CODES: Record<WasmType, number> = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b };
const SECTION = { types: 1, imports: 2, functions: 3, exports: 7, code: 10 };
const HEADER = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const [FUNCTION_TYPE, NO_RESULT, END, MEMORY, SHARED] = [0x60, 0x40, 0x0b, 2, 3];

function writeUnsigned(out: number[], value: number): number[] {
  for (; value > 127; value >>>= 7) out.push((value & 127) | 128);
  out.push(value);
  return out;
}

function writeSigned(out: number[], value: bigint): void {
  for (; value > 63n || value < -64n; value >>= 7n) out.push(Number(value & 127n) | 128);
  out.push(Number(value & 127n));
}

function write(out: number[], { name, operands, local, access, immediate }: Code): void {
  for (const operand of operands) write(out, operand);
  const opcode = opcodeOf(name);
  if (opcode === undefined) throw new TypeError(`IR: WebAssembly has no ${name}`);
  if (opcode.group === undefined) out.push(opcode.code);
  else {
    out.push(opcode.group);
    writeUnsigned(out, opcode.code);
  }
  if (access) writeUnsigned(writeUnsigned(out, Math.log2(access.bytes)), access.offset);
  if (local) writeUnsigned(out, local.slot);
  else if (immediate === undefined) {
    if (OPENERS.has(name)) out.push(NO_RESULT);
  } else if (typeof immediate === "object") out.push(...immediate);
  else if (name === "f32.const") out.push(...new Uint8Array(Float32Array.of(Number(immediate)).buffer));
  else if (name === "f64.const") out.push(...new Uint8Array(Float64Array.of(Number(immediate)).buffer));
  else if (name.endsWith(".const")) writeSigned(out, BigInt(immediate));
  else writeUnsigned(out, Number(immediate));
}

const unsigned = (value: number): number[] => writeUnsigned([], value);
const sized = (bytes: readonly number[]): number[] => unsigned(bytes.length).concat(bytes);
const list = (items: readonly number[][]): number[] => unsigned(items.length).concat(...items);
const section = (id: number, items: readonly number[][]): number[] => [id].concat(sized(list(items)));
const word = (text: string): number[] => sized([...text].map((letter) => letter.charCodeAt(0)));
const types = (all: readonly WasmType[]): number[] => sized(all.map((type) => TYPE_CODES[type]));

function joined(parts: readonly ArrayLike<number>[]): Uint8Array {
  const bytes = new Uint8Array(parts.reduce((total, { length }) => total + length, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

/** Maths functions are in many modules. */
const bodies = new WeakMap<FunctionCode, Uint8Array>();

function bodyOf(fn: FunctionCode): Uint8Array {
  const known = bodies.get(fn);
  if (known) return known;
  const out = list(fn.slots.map((type) => [1, TYPE_CODES[type]]));
  for (const code of fn.instructions) write(out, code);
  out.push(END);
  const body = joined([unsigned(out.length), out]);
  bodies.set(fn, body);
  return body;
}

export function toBinary(functions: readonly FunctionCode[]): Uint8Array {
  const signatures = functions.map((fn) => [
    FUNCTION_TYPE,
    ...types(fn.parameters.map(({ type }) => type)),
    ...types(fn.results),
  ]);
  const code = joined([unsigned(functions.length), ...functions.map(bodyOf)]);
  const front = HEADER.concat(
    section(SECTION.types, signatures),
    section(SECTION.imports, [[...word("device"), ...word("memory"), MEMORY, SHARED, 1, ...unsigned(MAX_PAGES)]]),
    section(SECTION.functions, range(functions.length).map(unsigned)),
    section(SECTION.exports, [[...word("run"), 0, 0]]),
    [SECTION.code, ...unsigned(code.length)],
  );
  return joined([front, code]);
}

let relaxed: boolean | undefined;

/** Whether this V8 has relaxed SIMD, whose multiply-add is fused where the processor can. Node 20's doesn't. */
export function hasRelaxedSimd(): boolean {
  if (relaxed === undefined) {
    const fn = new FunctionCode("probe");
    const x = fn.parameter("v128");
    fn.set(x, op("f32x4.relaxed_madd", x, x, x));
    relaxed = WebAssembly.validate(toBinary([fn]));
  }
  return relaxed;
}

function immediateText({ name, immediate }: Code): string {
  if (name === "v128.const") {
    const words = new Uint32Array(Uint8Array.from(immediate as number[]).buffer);
    return `i32x4 ${Array.from(words, (bits) => `0x${bits.toString(16)}`).join(" ")}`;
  }
  if (typeof immediate === "object") return immediate.join(" ");
  return Object.is(immediate, -0) ? "-0" : String(immediate).replace("Infinity", "inf").toLowerCase();
}

function folded(code: Code): string {
  const words = [code.name];
  if (code.local) words.push(String(code.local.slot));
  if (code.access?.offset) words.push(`offset=${code.access.offset}`);
  if (code.immediate !== undefined) words.push(immediateText(code));
  return `(${[...words, ...code.operands.map(folded)].join(" ")})`;
}

export function toText(functions: readonly FunctionCode[]): string {
  const lines = ["(module", `  (import "device" "memory" (memory 1 ${MAX_PAGES} shared))`, '  (export "run" (func 0))'];
  for (const fn of functions) {
    const parameters = fn.parameters.map(({ type }) => type).join(" ");
    lines.push(`  (func $${fn.name} (param ${parameters}) (result ${fn.results.join(" ")})`);
    lines.push(`    (local ${fn.slots.join(" ")})`);
    let depth = 2;
    for (const code of fn.instructions) {
      const [opens, closes] = [
        OPENERS.has(code.name) || code.name === "else",
        code.name === "end" || code.name === "else",
      ];
      if (closes) depth--;
      const text = opens || closes ? [...code.operands.map(folded), code.name].join(" ") : folded(code);
      lines.push("  ".repeat(depth) + text);
      if (opens) depth++;
    }
    lines.push("  )");
  }
  return `${lines.join("\n")}\n)\n`;
}
