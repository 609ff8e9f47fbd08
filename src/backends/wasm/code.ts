// WebAssembly functions under construction: lists of instructions, each with its operands folded into it.

export type WasmType = "i32" | "i64" | "f32" | "f64" | "v128";

export interface Local {
  readonly type: WasmType;
  /** A temporary is set once, ahead of all its uses, so it can share its slot with others. */
  readonly temporary: boolean;
  slot: number;
}

export interface Access {
  readonly offset: number;
  readonly bytes: number;
}

export interface Code {
  readonly name: string;
  readonly operands: readonly Code[];
  readonly local?: Local;
  readonly access?: Access;
  /** A constant's value, a lane, a branch depth or a function index; or the bytes of a vector or a shuffle. */
  readonly immediate?: number | bigint | readonly number[];
}

/** The `local.get` of a local, which also stands for the local itself. */
export type Register = Code & { readonly local: Local };

export const op = (name: string, ...operands: Code[]): Code => ({ name, operands });
export const opWith = (name: string, immediate: Code["immediate"], ...operands: Code[]): Code => ({
  name,
  operands,
  immediate,
});
export const i32 = (value: number): Code => opWith("i32.const", value | 0);

export class FunctionCode {
  readonly name: string;
  readonly parameters: Local[] = [];
  readonly results: WasmType[] = [];
  readonly instructions: Code[] = [];
  readonly #labels: unknown[] = [];
  /** The vector constants of the loops being built, by their bytes. V8 would build them anew on every turn. */
  #hoisted: Map<string, Code> | undefined;

  constructor(name: string) {
    this.name = name;
  }

  parameter(type: WasmType): Register {
    const register = this.variable(type);
    register.local.slot = this.parameters.push(register.local) - 1;
    return register;
  }

  variable(type: WasmType, temporary = false): Register {
    return { name: "local.get", operands: [], local: { type, temporary, slot: -1 } };
  }

  add(code: Code): void {
    this.instructions.push(this.#hoisted ? this.#hoist(code, this.#hoisted) : code);
  }

  #hoist(code: Code, hoisted: Map<string, Code>): Code {
    if (code.name !== "v128.const") {
      return code.operands.length === 0
        ? code
        : { ...code, operands: code.operands.map((x) => this.#hoist(x, hoisted)) };
    }
    const key = String(code.immediate);
    const set = hoisted.get(key) ?? { name: "local.set", operands: [code], local: this.variable("v128", true).local };
    hoisted.set(key, set);
    return { name: "local.get", operands: [], local: set.local };
  }

  /** With no value, takes the one that a call left on the stack. */
  set({ local }: Register, ...value: [Code] | []): void {
    this.add({ name: "local.set", operands: value, local });
  }

  /** Evaluates `code` here and now. */
  snapshot(type: WasmType, code: Code): Code {
    const register = this.variable(type, true);
    this.set(register, code);
    return register;
  }

  /** Makes `code` cheap to use many times. */
  hold(type: WasmType, code: Code): Code {
    return code.operands.length === 0 ? code : this.snapshot(type, code);
  }

  /** Opens a `block`, `loop` or `if`, which branches can name by `label`. */
  nest(opener: Code, label: unknown, body: () => void): void {
    const [outer, start] = [this.#hoisted, this.instructions.length];
    this.add(opener);
    // Constants stay inside an `if`, which may be there to spare the work.
    if (opener.name !== "block") this.#hoisted = opener.name === "loop" ? (outer ?? new Map()) : undefined;
    this.#labels.push(label);
    body();
    this.#labels.pop();
    this.add(op("end"));
    if (this.#hoisted && !outer) this.instructions.splice(start, 0, ...this.#hoisted.values());
    this.#hoisted = outer;
  }

  branch(label: unknown, condition?: Code): void {
    const depth = this.#labels.length - 1 - this.#labels.lastIndexOf(label);
    this.add(condition ? opWith("br_if", depth, condition) : opWith("br", depth));
  }

  /** Runs `body` with `counter` at its present value, then again for each higher one below `end`. */
  repeat(counter: Register, end: Code, body: () => void): void {
    this.nest(op("loop"), counter, () => {
      body();
      this.set(counter, op("i32.add", counter, i32(1)));
      this.branch(counter, op("i32.lt_u", counter, end));
    });
  }
}

/** The position of the instruction after which each local is dead. One that is read in a loop lives until its end. */
function lastUses(instructions: readonly Code[]): Map<Local, number> {
  const born = new Map<Local, number>();
  const last = new Map<Local, number>();
  const open: { start: number; readFromOutside?: Local[] }[] = [];
  const visit = ({ local, operands }: Code, position: number): void => {
    for (const operand of operands) visit(operand, position);
    if (!local?.temporary) return;
    const birth = born.get(local) ?? position;
    born.set(local, birth);
    last.set(local, position);
    open.find(({ start, readFromOutside }) => readFromOutside && start > birth)?.readFromOutside?.push(local);
  };
  instructions.forEach((code, position) => {
    visit(code, position);
    if (code.name === "loop") open.push({ start: position, readFromOutside: [] });
    else if (code.name === "block" || code.name === "if") open.push({ start: position });
    else if (code.name === "end") for (const local of open.pop()?.readFromOutside ?? []) last.set(local, position);
  });
  return last;
}

/**
 * Numbers the locals, and gives the types of the slots after the parameters. Slots are reused, because V8's compilers
 * pay for every slot at every branch.
 */
export function assignSlots({ parameters, instructions }: FunctionCode): WasmType[] {
  const dying: Local[][] = instructions.map(() => []);
  for (const [local, position] of lastUses(instructions)) dying[position].push(local);
  const slots: WasmType[] = [];
  const vacant: Record<WasmType, number[]> = { i32: [], i64: [], f32: [], f64: [], v128: [] };
  const visit = ({ local, operands }: Code): void => {
    operands.forEach(visit);
    if (local === undefined || local.slot >= 0) return;
    const reused = local.temporary ? vacant[local.type].pop() : undefined;
    local.slot = reused ?? parameters.length + slots.push(local.type) - 1;
  };
  instructions.forEach((code, position) => {
    visit(code);
    for (const { type, slot } of dying[position]) vacant[type].push(slot);
  });
  return slots;
}
