// Takes vectors apart. Each becomes a `pack` of scalars, which folds away where a lane is picked, so that only those
// which are loaded or stored in one piece are left.
import { bytesOf, unsignedOfBytes } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { ScalarType, Statement, Variable } from "../kernel.js";
import { anyOf, lanesOf, type Value } from "../value.js";
import { Legaliser, passOf } from "./subroutines.js";

/** The same bytes as scalars of another type, little-endian. */
function regroup(scalars: readonly Value[], type: ScalarType): Value[] {
  const [from, to] = [bytesOf(scalars[0].type), bytesOf(type)];
  if (from === to) return scalars.map((scalar) => scalar.bitcast(type));
  const pieces = scalars.map((scalar) => scalar.bitcast(unsignedOfBytes(from)));
  const split = (piece: Value): Value[] => range(from / to).map((k) => piece.shr(8 * to * k).cast(unsignedOfBytes(to)));
  const join = (whole: number): Value =>
    range(to / from)
      .map((k) => pieces[(whole * to) / from + k].cast(unsignedOfBytes(to)).shl(8 * from * k))
      .reduce((low, high) => low.or(high));
  const results = from > to ? pieces.flatMap(split) : range((pieces.length * from) / to).map(join);
  return results.map((result) => result.bitcast(type));
}

class Scalariser extends Legaliser {
  readonly #variables = new Map<Variable, Variable[]>();

  #variablesOf(old: Variable): Variable[] {
    const variables = this.#variables.get(old) ?? range(old.lanes).map(() => this.b.declare(old.type));
    this.#variables.set(old, variables);
    return variables;
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    const { b } = this;
    const { instruction, type, lanes } = old;
    const inLane = (lane: number): Value[] => args.map((arg) => arg.lane(lane));
    switch (instruction.op) {
      case "get":
        return b.pack(this.#variablesOf(instruction.variable).map((variable) => b.get(variable)));
      case "splat":
      case "pack":
        return super.value(old, args);
      case "shuffle":
        return b.pack(instruction.picks.map((pick) => args.flatMap(lanesOf)[pick]));
      case "anyLane":
        return anyOf(lanesOf(args[0]));
      case "bitcast":
        return b.pack(regroup(lanesOf(args[0]), type));
      case "load":
        if (args[0].lanes === 1) return super.value(old, args);
        return b.pack(lanesOf(args[0]).map((index) => b.load(this.memory(instruction.memory), index)));
      default:
        if (lanes === 1) return super.value(old, args);
        return b.pack(range(lanes).map((lane) => b.emit(instruction, type, 1, inLane(lane))));
    }
  }

  protected override statement(s: Statement): void {
    if (s.kind === "set") {
      for (const [lane, variable] of this.#variablesOf(s.variable).entries())
        this.b.set(variable, this.use(s.value).lane(lane));
    } else if (s.kind === "store" && s.index.lanes > 1) {
      for (const [lane, index] of lanesOf(this.use(s.index)).entries())
        this.b.store(this.memory(s.memory), index, this.use(s.value).lane(lane));
    } else super.statement(s);
  }
}

export const scalarise = passOf(Scalariser);
