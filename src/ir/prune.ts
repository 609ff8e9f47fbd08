// Drops values that nothing uses.
import { type Body, type Instruction, intrinsicKind, operandsOf, type Statement } from "./kernel.js";
import type { Value } from "./value.js";

export const hasEffect = (instruction: Instruction): boolean =>
  instruction.op === "atomic" ||
  (intrinsicKind(instruction) ?? "pure") !== "pure" ||
  (instruction.op === "native" && !instruction.callee.pure);

/** Every use of a value comes after it, so one pass from the end finds them all. */
export function prune(body: Body, used = new Set<Value>()): Body {
  const kept: Statement[] = [];
  for (let position = body.length - 1; position >= 0; position--) {
    let statement = body[position];
    if (statement.kind === "value") {
      if (!used.has(statement) && !hasEffect(statement.instruction)) continue;
    } else if (statement.kind === "if") {
      const [whenTrue, whenFalse] = [prune(statement.whenTrue, used), prune(statement.whenFalse, used)];
      if (whenTrue.length + whenFalse.length === 0) continue;
      statement = { ...statement, whenTrue, whenFalse };
    } else if (statement.kind === "loop" || statement.kind === "block") {
      statement = { ...statement, body: prune(statement.body, used) };
    }
    for (const operand of operandsOf(statement)) used.add(operand);
    kept.push(statement);
  }
  return kept.reverse();
}
