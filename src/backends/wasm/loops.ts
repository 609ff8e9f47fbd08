// Finds the `while` in a loop of the IR, which has only breaks.
import type { Body, Label, Statement } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";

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
