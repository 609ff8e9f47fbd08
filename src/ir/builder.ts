// Builds a kernel. Equal pure operations become one value, and each is placed outside every loop that it can leave.
import { isFloat, storedTypeOf } from "../core/dtype.js";
import { range } from "../core/shape.js";
import { detailOf } from "./describe.js";
import { canonicalConstant, fold } from "./fold.js";
import type {
  AtomicUpdate,
  Instruction,
  Intrinsic,
  Kernel,
  Label,
  Memory,
  NativeFunction,
  Parameter,
  Primitive,
  ScalarParameter,
  ScalarType,
  Statement,
  Triple,
  Variable,
} from "./kernel.js";
import { hasEffect, prune } from "./prune.js";
import { type Emitter, type Operand, type Scope, Value } from "./value.js";

/** Options of `load`. */
export interface LoadOptions {
  /** How many consecutive elements a scalar index reads. */
  lanes?: number;
  /** Whether the index is a multiple of `lanes`. */
  aligned?: boolean;
  /** For read-only memory: whether the load is safe ahead of the loops around it, even those that never run. */
  early?: boolean;
}

const COMPARISONS = new Set<Primitive>(["eq", "ne", "lt", "le"]);

/** Whether this is an integer division whose divisor is not known to be positive. */
export const mayTrapInDivision = ({ op }: Instruction, args: readonly Value[]): boolean =>
  (op === "div" || op === "rem") && !isFloat(args[1].type) && !(Number(args[1].known) > 0);

/** Names come from here and never from users, so no text of theirs reaches generated source. */
export class Builder implements Emitter {
  readonly groupSize: Triple;
  readonly parameters: Parameter[] = [];
  readonly #name: string;
  readonly #scratch: Memory[] = [];
  readonly #variables: Variable[] = [];
  readonly #scopes: Scope[] = [{ statements: [], depth: 0, guard: 0, open: true }];
  readonly #shared = new Map<string, Value>();
  #values = 0;
  #labels = 0;

  constructor(name: string, groupSize: Triple = [1, 1, 1]) {
    this.#name = name.replace(/\W/g, "_").slice(0, 48);
    this.groupSize = groupSize;
  }

  finish(): Kernel {
    return {
      name: this.#name,
      groupSize: this.groupSize,
      parameters: this.parameters,
      scratch: this.#scratch,
      variables: this.#variables,
      body: prune(this.#scopes[0].statements),
    };
  }

  /** The body being built. Values made in it may be used for as long as it is open. */
  get scope(): Scope {
    return this.#scopes[this.#scopes.length - 1];
  }

  /** Adds a buffer parameter. Bools are kept as uint8: stores convert them, and loads need a `cast`. */
  buffer(type: ScalarType, access: "read" | "write" | "constant"): Memory {
    const space = access === "constant" ? access : "global";
    const name = `p${this.parameters.length}`;
    const memory: Memory = {
      kind: "memory",
      name,
      space,
      type: storedTypeOf(type),
      length: 0,
      writable: access === "write",
    };
    this.parameters.push(memory);
    return memory;
  }

  /** Adds a scalar parameter. A bool is passed as 0 or 1. */
  scalar(type: ScalarType): Value {
    const parameter: ScalarParameter = { kind: "scalar", name: `p${this.parameters.length}`, type: storedTypeOf(type) };
    this.parameters.push(parameter);
    const value = this.emit({ op: "parameter", parameter }, parameter.type, 1, []);
    // Callers keep a parameter for the whole kernel, so its conversion must not stay in the branch being built.
    return type === "bool" ? this.#define(this.#scopes[0], { op: "ne" }, type, 1, [value, value.like(0)]) : value;
  }

  scratch(space: "local" | "private", type: ScalarType, length: number): Memory {
    const name = `s${this.#scratch.length}`;
    const memory: Memory = { kind: "memory", name, space, type: storedTypeOf(type), length, writable: true };
    this.#scratch.push(memory);
    return memory;
  }

  /** All global memory, for elements whose buffer is chosen at run time. */
  anywhere(type: ScalarType): Memory {
    const stored = storedTypeOf(type);
    return {
      kind: "memory",
      name: `any_${stored}`,
      space: "global",
      type: stored,
      length: 0,
      writable: true,
      isAnywhere: true,
    };
  }

  constant(type: ScalarType, value: number | bigint, lanes = 1): Value {
    return this.emit({ op: "const", value: canonicalConstant(type, value) }, type, lanes, []);
  }

  int(value: number): Value {
    return this.constant("int32", value);
  }

  localId(dimension = 0): Value {
    return this.groupSize[dimension] === 1 ? this.int(0) : this.emit({ op: "localId", dimension }, "int32", 1, []);
  }

  groupId(dimension = 0): Value {
    return this.emit({ op: "groupId", dimension }, "int32", 1, []);
  }

  groupCount(dimension = 0): Value {
    return this.emit({ op: "groupCount", dimension }, "int32", 1, []);
  }

  globalId(dimension = 0, type: ScalarType = "int32"): Value {
    return this.groupId(dimension).cast(type).times(this.groupSize[dimension]).plus(this.localId(dimension).cast(type));
  }

  /** A vector from one scalar for each lane. */
  pack(scalars: readonly Value[]): Value {
    if (scalars.every((scalar) => scalar === scalars[0])) return scalars[0].splat(scalars.length);
    return this.emit({ op: "pack" }, scalars[0].type, scalars.length, scalars);
  }

  /** 0, 1, 2, ... across the lanes. */
  ramp(type: ScalarType, lanes: number): Value {
    return this.pack(range(lanes).map((lane) => this.constant(type, lane)));
  }

  apply(op: Primitive, ...operands: Operand[]): Value {
    const first = op === "select" ? 1 : 0;
    const { type } = operands.find((operand, position) => position >= first && operand instanceof Value) as Value;
    const args = operands.map((operand) => (operand instanceof Value ? operand : this.constant(type, operand)));
    if (args.some((arg, position) => arg.type !== (position < first ? "bool" : type))) {
      throw new TypeError(`IR: ${op} of ${args.map((arg) => arg.type).join(" and ")}`);
    }
    const lanes = args.reduce((most, arg) => Math.max(most, arg.lanes), 1);
    const spread = lanes === 1 ? args : args.map((arg) => arg.splat(lanes));
    return this.emit({ op }, COMPARISONS.has(op) ? "bool" : type, lanes, spread);
  }

  native(callee: NativeFunction, type: ScalarType, lanes: number, args: readonly Value[]): Value {
    return this.emit({ op: "native", callee }, type, lanes, args);
  }

  intrinsic(op: Intrinsic, type: ScalarType, args: readonly Value[], lanes = 1): Value {
    return this.emit({ op }, type, lanes, args);
  }

  emit(instruction: Instruction, type: ScalarType, lanes: number, args: readonly Value[], early = false): Value {
    const folded = fold(instruction, args);
    if (folded !== undefined) return folded instanceof Value ? folded : this.constant(type, folded, lanes);
    const { op } = instruction;
    if (op === "get" || hasEffect(instruction) || (op === "load" && instruction.memory.writable)) {
      return this.#define(this.scope, instruction, type, lanes, args);
    }
    let key = `${op} ${type} ${lanes} ${detailOf(instruction)}`;
    let depth = args.length === 0 ? 0 : this.scope.guard;
    for (const arg of args) {
      key += ` ${arg.id}`;
      depth = Math.max(depth, arg.scope.depth);
    }
    const existing = this.#shared.get(key);
    if (existing?.scope.open) return existing;
    const mayTrap = op === "load" || mayTrapInDivision(instruction, args);
    const value = this.#define(mayTrap && !early ? this.scope : this.#scopes[depth], instruction, type, lanes, args);
    this.#shared.set(key, value);
    return value;
  }

  #define(scope: Scope, instruction: Instruction, type: ScalarType, lanes: number, args: readonly Value[]): Value {
    if (args.some((arg) => !arg.scope.open)) throw new TypeError(`IR: ${instruction.op} uses a value out of its scope`);
    const value = new Value(this, scope, this.#values++, instruction, type, lanes, args);
    scope.statements.push(value);
    return value;
  }

  load(memory: Memory, index: Operand, { lanes = 1, aligned = false, early = false }: LoadOptions = {}): Value {
    const at = this.#index(index);
    return this.emit({ op: "load", memory, aligned }, memory.type, at.lanes > 1 ? at.lanes : lanes, [at], early);
  }

  /** Loads a scalar from writable memory afresh, past any cache that may hold an old value. */
  poll(memory: Memory, index: Value): Value {
    return this.emit({ op: "load", memory, aligned: false, volatile: true }, memory.type, 1, [index]);
  }

  store(memory: Memory, index: Operand, value: Operand, aligned = false): void {
    const at = this.#index(index);
    const isBool = value instanceof Value && value.type === "bool";
    const stored = this.#typed(memory.type, isBool ? value.cast("uint8") : value);
    this.add({ kind: "store", memory, index: at, value: at.lanes > 1 ? stored.splat(at.lanes) : stored, aligned });
  }

  /** Gives the old value. Adding floats is a loop around `compareExchange`: see `ir/atomics.ts`. */
  atomic(update: AtomicUpdate, memory: Memory, index: Operand, value: Operand, expected?: Operand): Value {
    const operands = (expected === undefined ? [value] : [value, expected]).map((x) => this.#typed(memory.type, x));
    return this.emit({ op: "atomic", memory, update }, memory.type, 1, [this.#index(index), ...operands]);
  }

  barrier(): void {
    this.add({ kind: "barrier" });
  }

  /** A variable that has no value until it is `set`. */
  declare(type: ScalarType, lanes = 1): Variable {
    const variable = { id: this.#variables.length, type, lanes };
    this.#variables.push(variable);
    return variable;
  }

  variable(initial: Value): Variable {
    const variable = this.declare(initial.type, initial.lanes);
    this.set(variable, initial);
    return variable;
  }

  get(variable: Variable): Value {
    return this.emit({ op: "get", variable }, variable.type, variable.lanes, []);
  }

  set(variable: Variable, value: Operand): void {
    this.add({ kind: "set", variable, value: this.#typed(variable.type, value).splat(variable.lanes) });
  }

  /** Branches on a scalar bool. Nothing built in a branch moves out of it. */
  if(condition: Value, whenTrue: () => void, whenFalse?: () => void): void {
    if (condition.known !== undefined) {
      (condition.known ? whenTrue : whenFalse)?.();
      return;
    }
    const branches = { whenTrue: this.nest(whenTrue, true), whenFalse: whenFalse ? this.nest(whenFalse, true) : [] };
    this.add({ kind: "if", condition, ...branches });
  }

  /** Like `select` on a scalar bool, but only the chosen side is computed. */
  choose(condition: Value, { type, lanes }: Omit<Variable, "id">, ifTrue: () => Value, ifFalse: () => Value): Value {
    const result = this.declare(type, lanes);
    const take = (side: () => Value) => (): void => this.set(result, side());
    this.if(condition, take(ifTrue), take(ifFalse));
    return this.get(result);
  }

  loop(body: (label: Label) => void): void {
    const label = { id: this.#labels++ };
    this.add({ kind: "loop", label, body: this.nest(() => body(label), false) });
  }

  /** Runs once. Breaking out of a block is how to `continue` or `return`. */
  block(body: (label: Label) => void, fatal = false): void {
    const label = { id: this.#labels++, fatal };
    this.add({ kind: "block", label, body: this.nest(() => body(label), true) });
  }

  break(label: Label): void {
    this.add({ kind: "break", label });
  }

  breakIf(condition: Value, label: Label): void {
    this.if(condition, () => this.break(label));
  }

  /** `for (i = start; i < end; i += step)`, in the type of the bounds that are values, or int32. */
  for(start: Operand, end: Operand, step: Operand, body: (i: Value, label: Label) => void): void {
    const type = [start, end, step].find((bound) => bound instanceof Value)?.type ?? "int32";
    const counter = this.variable(this.#typed(type, start));
    this.loop((label) => {
      const i = this.get(counter);
      this.breakIf(i.ge(end), label);
      body(i, label);
      this.set(counter, i.plus(step));
    });
  }

  /** Builds a nested body, for a statement that the caller then adds. Work may move out of it unless it is guarded. */
  nest(build: () => void, guarded: boolean): Statement[] {
    const depth = this.#scopes.length;
    const scope: Scope = { statements: [], depth, guard: guarded ? depth : this.scope.guard, open: true };
    this.#scopes.push(scope);
    try {
      build();
    } finally {
      scope.open = false;
      this.#scopes.pop();
    }
    return scope.statements;
  }

  add(statement: Exclude<Statement, Value>): void {
    this.scope.statements.push(statement);
  }

  #index(index: Operand): Value {
    return index instanceof Value ? index : this.constant("int32", index);
  }

  #typed(type: ScalarType, operand: Operand): Value {
    if (!(operand instanceof Value)) return this.constant(type, operand);
    if (operand.type !== type) throw new TypeError(`IR: ${operand.type} where ${type} is needed`);
    return operand;
  }
}
