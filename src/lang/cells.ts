// A cell is a variable, a tuple's element, or the result of a branch. One that is set only once is just that value.
// Any other lives in registers, whose type is the widest that the rounds so far have seen it need.

import type { ScalarType, Variable } from "../ir/kernel.js";
import type { Scope, Value } from "../ir/value.js";
import type { Context } from "./context.js";
import { type Layout, NUMBER_LAYOUTS } from "./facts.js";
import { type IntegerType, intConstant, RANGE_OF_TYPE, wrapTo } from "./integers.js";
import { assignsFact } from "./loops.js";
import { boolConstant, nodeOf, toFloat, toNumeric, truthOf } from "./numbers.js";
import { copyOf, FRACTION } from "./precision.js";
import { isNegativeZero } from "./signed-zero.js";
import { refuse } from "./source.js";
import { type AbstractValue, bool, type Int, nameOf, type ResultUse, type Tuple, UNDEFINED } from "./values.js";

const rankOf = (layout: Layout): number => (NUMBER_LAYOUTS as readonly Layout[]).indexOf(layout);

export class Cell {
  /** Names it in the facts. */
  readonly key: string;
  /** Why it may not be assigned, if it may not. */
  locked: string | undefined;
  readonly #cx: Context;
  /** For messages, such as "`sum`". */
  readonly #name: string;
  #fixed: { value: AbstractValue; scope: Scope } | undefined;
  #registers: { layout: Layout; variables: Variable[]; members: Cell[]; keys?: readonly string[] } | undefined;

  /** For a variable that was declared with no value, and may be read before it has one: whether it has. */
  #hasValue: Variable | undefined;
  #startsEmpty = false;
  /** For an integer that may be -0 where that shows: whether it is. */
  #negativeZero: Variable | undefined;

  constructor(cx: Context, key: string, name: string) {
    this.#cx = cx;
    this.key = key;
    this.#name = name;
  }

  get #varies(): boolean {
    const { facts } = this.#cx;
    return facts.has(`${this.key} is assigned`) || facts.has(`${this.key} outlives its block`);
  }

  /** For `let x;`. If some path reads it before setting it, it starts as 0 with a flag, and reads check the flag. */
  leaveEmpty(): void {
    const cx = this.#cx;
    const layout = cx.facts.layouts.get(this.key) ?? "int32";
    this.#startsEmpty = rankOf(layout) >= 0;
    if (!this.#startsEmpty || !cx.facts.has(`${this.key} may be empty`)) return;
    this.write(layout === "bool" ? boolConstant(cx, false) : intConstant(cx, 0));
    this.#hasValue = cx.b.variable(cx.b.constant("bool", 0));
  }

  initialise(value: AbstractValue): this {
    if (this.#fixed || this.#registers) this.assign(value);
    else if (this.#varies) this.write(value);
    else this.#fixed = { value, scope: this.#cx.b.scope };
    return this;
  }

  assign(value: AbstractValue): void {
    if (this.locked) refuse(this.locked);
    if (value.kind === "undefined") refuse(`${this.#name} can't be set to undefined. Use a number, such as NaN.`);
    this.#cx.facts.learn(`${this.key} is assigned`);
    this.write(value);
  }

  /** Puts a value in the registers. With undefined, there is none to read on this path. */
  write(value: AbstractValue): void {
    const { b, facts, flow } = this.#cx;
    this.#fixed = undefined;
    if (value.kind === "undefined") return;
    for (const loop of flow.loops) facts.learn(assignsFact(loop, this));
    const layout = this.#layoutFor(value);
    const values = this.#valuesOf(value, layout);
    if (this.#registers?.layout !== layout) {
      const variables = values.map(({ type }) => b.declare(type as ScalarType));
      const { cells = [], keys } = value as Partial<Tuple>;
      const members = cells.map((_, at) => new Cell(this.#cx, `${this.key}[${at}]`, this.#name));
      this.#registers = { layout, variables, members, keys };
    }
    const { variables, members } = this.#registers;
    for (const [at, value] of values.entries()) b.set(variables[at], value);
    if (this.#hasValue) b.set(this.#hasValue, 1);
    if (value.kind === "tuple") this.#copy(value, members);
    if (layout === "float")
      flow.state.floats.set(this, { ...copyOf(nodeOf(this.#cx, toNumeric(this.#cx, value))), key: this.key });
    const integer = Object.hasOwn(RANGE_OF_TYPE, layout) ? (toNumeric(this.#cx, value) as Int) : undefined;
    if (integer) this.#writeSign(integer);
    flow.state.cells.set(
      this,
      integer && { id: integer.id, range: flow.rangeOf(integer), induction: integer.induction },
    );
  }

  read(): AbstractValue {
    const { b, facts, flow } = this.#cx;
    if (this.#fixed?.scope.open) return this.#fixed.value;
    if (this.#fixed) facts.learn(`${this.key} outlives its block`);
    if (!this.#registers || (flow.state.reachable && !facts.revised && !flow.state.cells.has(this))) {
      if (this.#startsEmpty) facts.learn(`${this.key} may be empty`);
      refuse(`${this.#name} may have no value here. Give it one on every path, such as 0 to start with.`);
    }
    if (this.#hasValue) this.#cx.checks.demand(b.get(this.#hasValue), `${this.#name} is read before it has a value.`);
    const { layout, variables, members, keys } = this.#registers;
    const [value, negative, exact] = variables.map((variable) => b.get(variable));
    const maybeBoolean = facts.has(`${this.key} mixes`);
    switch (layout) {
      case "bool":
        return bool(value);
      case "float":
        return { kind: "float", value, node: flow.state.floats.get(this) ?? FRACTION, maybeBoolean };
      case "bigint":
        return { kind: "bigint", bits: value, negative, exact };
      case "int32":
      case "uint32":
      case "int64": {
        const known = flow.state.cells.get(this) ?? { id: this.#cx.idOf(), range: RANGE_OF_TYPE[layout] };
        return { kind: "int", value, ...known, maybeBoolean, negativeZero: this.#readSign() };
      }
      default:
        return { kind: "tuple", keys, cells: members.map((member) => member.#snapshot()) };
    }
  }

  /** The flag gets a register only if some read needs it, and some write may set it. */
  #writeSign(integer: Int): void {
    const { b, facts } = this.#cx;
    if (integer.negativeZero) facts.learn(`${this.key} has a sign`);
    const flag = facts.has(`${this.key} shows its sign`) ? isNegativeZero(this.#cx, integer) : undefined;
    if (flag) facts.learn(`${this.key} may be -0`);
    if (!facts.has(`${this.key} may be -0`)) return;
    this.#negativeZero ??= b.declare("bool");
    b.set(this.#negativeZero, flag ?? 0);
  }

  #readSign(): Int["negativeZero"] {
    const { b, facts } = this.#cx;
    if (!facts.has(`${this.key} has a sign`)) return undefined;
    const flag = this.#negativeZero && b.get(this.#negativeZero);
    return () => {
      facts.learn(`${this.key} shows its sign`);
      return flag;
    };
  }

  #snapshot(): Cell {
    const copy = new Cell(this.#cx, `${this.key} read`, this.#name).initialise(this.read());
    copy.locked =
      `${this.#name} holds one tuple or another, so its elements can't be assigned. ` +
      "Assign a whole new tuple, or copy it with [...v].";
    return copy;
  }

  #copy(tuple: Tuple, members: readonly Cell[]): void {
    if (tuple.cells.some(({ key }) => this.#cx.facts.has(`${key} is assigned`))) {
      refuse(`A tuple whose elements are assigned can't be put in ${this.#name}. Put a copy there: [...v].`);
    }
    for (const [at, member] of members.entries()) member.write(tuple.cells[at].read());
  }

  #valuesOf(value: AbstractValue, layout: Layout): Value[] {
    if (value.kind === "tuple") return [];
    if (value.kind === "bigint") return [value.bits, value.negative, value.exact];
    if (layout === "float") return [toFloat(this.#cx, value, this.#cx.precision.typeOf(this.key))];
    return [
      value.kind === "bool"
        ? value.value.cast(layout as ScalarType)
        : wrapTo((value as Int).value, layout as IntegerType),
    ];
  }

  #layoutFor(value: AbstractValue): Layout {
    const { facts } = this.#cx;
    const before = facts.layouts.get(this.key);
    const needed = this.#leastLayout(value, before);
    if (before !== undefined && needed !== before && Math.min(rankOf(before), rankOf(needed)) < 0) {
      refuse(`${this.#name} can't be ${nameOf(value)} here, since elsewhere it is of another kind. Keep it to one.`);
    }
    const mixes = before !== undefined && (before === "bool") !== (needed === "bool");
    if (mixes || ("maybeBoolean" in value && value.maybeBoolean)) facts.learn(`${this.key} mixes`);
    if (before !== undefined && rankOf(needed) <= rankOf(before)) return before;
    facts.revised ||= before !== undefined;
    facts.layouts.set(this.key, needed);
    return needed;
  }

  #leastLayout(value: AbstractValue, before: Layout | undefined): Layout {
    const cx = this.#cx;
    if (value.kind === "bool" || value.kind === "float" || value.kind === "bigint") return value.kind;
    if (value.kind === "tuple") return `tuple ${value.keys ?? value.cells.length}`;
    if (value.kind !== "int") {
      refuse(`${this.#name} can't vary and be ${nameOf(value)}. Use a const, and choose between elements or results.`);
    }
    const fits = (type: IntegerType): boolean =>
      rankOf(type) >= rankOf(before ?? "bool") &&
      (value.value.type === type || cx.flow.dryRuns > 0 || cx.proves(cx.flow.rangeOf(value), RANGE_OF_TYPE[type]));
    return (["int32", "uint32"] as const).find(fits) ?? "int64";
  }
}

/** The value of a conditional or a call, which each of several paths sets. */
export class Phi {
  readonly #cx: Context;
  readonly #use: ResultUse;
  readonly #cell: Cell;
  #filled = false;

  constructor(cx: Context, key: string, use: ResultUse) {
    this.#cx = cx;
    this.#use = use;
    this.#cell = new Cell(cx, key, "The result");
  }

  put(value: AbstractValue): void {
    if (!this.#cx.flow.state.reachable) return;
    this.#filled ||= value.kind !== "undefined";
    if (this.#use !== "effect") this.#cell.write(this.#use === "test" ? truthOf(this.#cx, value) : value);
  }

  /** A result that nothing uses is not computed. A stand-in shows only that there is one. */
  take(): AbstractValue {
    if (!this.#filled) return UNDEFINED;
    if (this.#use === "effect") return boolConstant(this.#cx, true);
    const value = this.#cell.read();
    this.#cx.flow.state.cells.delete(this.#cell);
    this.#cx.flow.state.floats.delete(this.#cell);
    return value;
  }
}
