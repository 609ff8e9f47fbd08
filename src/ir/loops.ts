// The IR's loops have only breaks. This recognises the `while` or the `for` in one, and splits a range for vectors.
import { type Body, contains, type Label, type Statement, type Variable } from "./kernel.js";
import type { Value } from "./value.js";

export interface WhileLoop {
  /** What is computed ahead of the test. */
  readonly head: readonly Value[];
  readonly condition: Value;
  /** The value of the condition that keeps the loop going. */
  readonly goesOnIf: boolean;
  readonly rest: Body;
}

/** Where a body goes that does nothing but break. */
export const breakOf = ([first]: Body): Label | undefined => (first?.kind === "break" ? first.label : undefined);

const isValue = (s: Statement): s is Value => s.kind === "value";

export function asWhileLoop(label: Label, body: Body): WhileLoop | undefined {
  const position = body.findIndex((s) => !isValue(s));
  const test = body[position];
  if (test?.kind !== "if") return undefined;
  const goesOnIf = breakOf(test.whenFalse) === label;
  if (!goesOnIf && breakOf(test.whenTrue) !== label) return undefined;
  const rest = [...(goesOnIf ? test.whenTrue : test.whenFalse), ...body.slice(position + 1)];
  return { head: body.slice(0, position).filter(isValue), condition: test.condition, goesOnIf, rest };
}

export interface CountedLoop {
  readonly counter: Variable;
  readonly step: Value;
  readonly end: Value;
  /** 1 if the counter may equal the end, and else 0. */
  readonly inclusive: number;
}

const variableOf = ({ instruction }: Value): Variable | undefined =>
  instruction.op === "get" ? instruction.variable : undefined;

/** An upper bound that `counter` keeps for as long as `condition` has the value `holds`. */
function boundOf(
  counter: Variable,
  condition: Value,
  holds: boolean,
): Pick<CountedLoop, "end" | "inclusive"> | undefined {
  const { op } = condition.instruction;
  const [x, y] = condition.args;
  if (op === "not") return boundOf(counter, x, !holds);
  if (op === (holds ? "and" : "or")) return boundOf(counter, x, holds) ?? boundOf(counter, y, holds);
  const [lower, end] = holds ? [x, y] : [y, x];
  if ((op !== "lt" && op !== "le") || variableOf(lower) !== counter) return undefined;
  return { end, inclusive: Number((op === "le") === holds) };
}

const leavesEarly = (label: Label, body: Body): boolean =>
  contains(body, (s) => s.kind === "break" && s.label === label);

/** The addition to a counter that ends every turn of `body`, if nothing else in it changes that counter. */
export function incrementOf(body: Body): { counter: Variable; sum: Value } | undefined {
  const last = body.at(-1);
  const found = last?.kind === "block" && !leavesEarly(last.label, last.body) ? incrementOf(last.body) : undefined;
  const { counter, sum } = last?.kind === "set" ? { counter: last.variable, sum: last.value } : (found ?? {});
  if (!counter || !sum || !["add", "plus"].includes(sum.instruction.op) || variableOf(sum.args[0]) !== counter)
    return undefined;
  const changesAgain = contains(body, (s) => s.kind === "set" && s.variable === counter && s.value !== sum);
  return changesAgain ? undefined : { counter, sum };
}

export function asCountedLoop(label: Label, body: Body): CountedLoop | undefined {
  const loop = asWhileLoop(label, body);
  const increment = loop && incrementOf(loop.rest);
  const bound = increment && boundOf(increment.counter, loop.condition, loop.goesOnIf);
  return bound && { counter: increment.counter, step: increment.sum.args[1], ...bound };
}

/** Calls `loop` for the part of a range that whole vectors cover, then for the tail. `end` must not be below `start`. */
export function splitTail(
  start: Value,
  end: Value,
  lanes: number,
  loop: (from: Value, to: Value, lanes: number) => void,
): void {
  const tail = lanes === 1 ? start : start.plus(end.minus(start).and(-lanes));
  if (tail !== start) loop(start, tail, lanes);
  if (tail !== end) loop(tail, end, 1);
}
