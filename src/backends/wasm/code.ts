// WebAssembly functions under construction: lists of instructions, each with its operands folded into it.

export type WasmType = "i32" | "i64" | "f32" | "f64" | "v128";

export interface Local {
  readonly type: WasmType;
  /** Whether it may share its slot with others. */
  readonly temporary: boolean;
  slot: number;
  /** The positions of the first and last instructions that need a temporary. */
  birth: number;
  death: number;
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

export const OPENERS: ReadonlySet<string> = new Set(["block", "loop", "if"]);

const holdsVectorConstant = ({ name, operands }: Code): boolean =>
  name === "v128.const" || operands.some(holdsVectorConstant);

function newRegister(type: WasmType, temporary: boolean): Register {
  return { name: "local.get", operands: [], local: { type, temporary, slot: -1, birth: -1, death: -1 } };
}

/** A local to be set once, ahead of all its uses. */
export const temporary = (type: WasmType): Register => newRegister(type, true);

export class FunctionCode {
  readonly name: string;
  readonly parameters: Local[] = [];
  readonly variables: Local[] = [];
  readonly results: WasmType[] = [];
  readonly instructions: Code[] = [];
  #slots: WasmType[] | undefined;
  readonly #labels: unknown[] = [];
  /** The vector constants of the loops being built, by their bytes. V8 would build them anew on every turn. */
  #hoisted: Map<string, Code> | undefined;

  constructor(name: string) {
    this.name = name;
  }

  /** The types of the locals after the parameters. Asking numbers them, so the function must be complete. */
  get slots(): readonly WasmType[] {
    this.#slots ??= assignSlots(this);
    return this.#slots;
  }

  parameter(type: WasmType): Register {
    const register = newRegister(type, false);
    register.local.slot = this.parameters.push(register.local) - 1;
    return register;
  }

  variable(type: WasmType): Register {
    const register = newRegister(type, false);
    this.variables.push(register.local);
    return register;
  }

  add(code: Code): void {
    this.instructions.push(this.#hoisted ? this.#hoist(code, this.#hoisted) : code);
  }

  #hoist(code: Code, hoisted: Map<string, Code>): Code {
    if (code.name !== "v128.const") {
      if (!holdsVectorConstant(code)) return code;
      return { ...code, operands: code.operands.map((operand) => this.#hoist(operand, hoisted)) };
    }
    const key = String(code.immediate);
    const set = hoisted.get(key) ?? { name: "local.set", operands: [code], local: temporary("v128").local };
    hoisted.set(key, set);
    return { name: "local.get", operands: [], local: set.local };
  }

  /** With no value, takes the one that a call left on the stack. */
  set({ local }: Register, ...value: [Code] | []): void {
    this.add({ name: "local.set", operands: value, local });
  }

  /** Evaluates `code` here and now. */
  snapshot(type: WasmType, code: Code): Code {
    const register = temporary(type);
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

/** Finds the instruction after which each temporary is dead. One that is read in a loop lives until the loop's end. */
function findDeaths(instructions: readonly Code[]): Local[] {
  const temporaries: Local[] = [];
  const openers: string[] = [];
  const loops: { start: number; readFromOutside: Local[] }[] = [];
  let position = 0;
  const visit = ({ local, operands }: Code): void => {
    for (const operand of operands) visit(operand);
    if (!local?.temporary) return;
    if (local.birth < 0) {
      local.birth = position;
      temporaries.push(local);
    }
    local.death = position;
    loops.find(({ start }) => start > local.birth)?.readFromOutside.push(local);
  };
  for (const code of instructions) {
    visit(code);
    if (OPENERS.has(code.name)) openers.push(code.name);
    if (code.name === "loop") loops.push({ start: position, readFromOutside: [] });
    if (code.name === "end" && openers.pop() === "loop") {
      for (const local of loops.pop()?.readFromOutside ?? []) local.death = position;
    }
    position++;
  }
  return temporaries;
}

/** Temporaries share slots, because V8's compilers pay for every slot at every branch. */
function assignSlots({ parameters, variables, instructions }: FunctionCode): WasmType[] {
  const slots: WasmType[] = [];
  const newSlot = (type: WasmType): number => parameters.length + slots.push(type) - 1;
  for (const local of variables) local.slot = newSlot(local.type);
  const byBirth = findDeaths(instructions);
  const byDeath = byBirth.toSorted((a, b) => a.death - b.death);
  const vacant: Record<WasmType, number[]> = { i32: [], i64: [], f32: [], f64: [], v128: [] };
  let dead = 0;
  for (const local of byBirth) {
    for (; byDeath[dead].death < local.birth; dead++) vacant[byDeath[dead].type].push(byDeath[dead].slot);
    local.slot = vacant[local.type].pop() ?? newSlot(local.type);
  }
  return slots;
}
