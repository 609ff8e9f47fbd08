// The index simplifier against plain arithmetic.
import fc from "fast-check";
import { expect, test } from "vitest";
import { flatten, Index, newVariable, unflatten } from "../../src/graph/symbolic.js";
import { seeds } from "../support/common.js";

const variables = [newVariable(0, 5), newVariable(0, 11), newVariable(0, 40)];
const divisor = fc.constantFrom(1, 2, 3, 4, 5, 6, 8, 12, 24, 41, 48);
const small = fc.integer({ min: -13, max: 48 });

const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 5, depthSize: "large" },
    fc.tuple(fc.constant("variable"), fc.nat(2)),
    fc.tuple(fc.constantFrom("plus", "times"), tie("expression"), small),
    fc.tuple(fc.constant("sum"), tie("expression"), tie("expression")),
    fc.tuple(fc.constantFrom("div", "mod"), tie("expression"), divisor),
    fc.tuple(fc.constant("clamp"), tie("expression"), small),
  ),
}));

function both([op, x, y], values) {
  if (op === "variable") return [Index.of(variables[x]), values[x]];
  const [index, value] = both(x, values);
  if (op === "sum") return ((other) => [index.plus(other[0]), value + other[1]])(both(y, values));
  if (op === "clamp") return [index.clamp(y, y + 9), Math.min(Math.max(value, y), y + 9)];
  const plain = { plus: value + y, times: value * y, div: Math.floor(value / y), mod: ((value % y) + y) % y };
  return [index[op](y), plain[op]];
}

/** As a kernel computes it: division truncates, so its operand had better not be negative. */
function evaluate({ terms, constant }, values) {
  return terms.reduce((sum, { atom, factor }) => {
    if (atom.kind === "variable") return sum + factor * values[variables.indexOf(atom)];
    const of = evaluate(atom.of, values);
    const value = {
      div: Math.trunc(of / atom.by),
      mod: of % atom.by,
      clamp: Math.min(Math.max(of, atom.low), atom.high),
    };
    return sum + factor * value[atom.kind];
  }, constant);
}

test("simplifying keeps the value, within the stated range", () => {
  const property = fc.property(expression, fc.tuple(...variables.map(({ max }) => fc.nat(max))), (tree, values) => {
    const [index, value] = both(tree, values);
    const forms = [index, index.rejoin(), index.substitute(new Map())];
    return forms.every((form) => evaluate(form, values) === value && form.min <= value && value <= form.max);
  });
  for (const seed of seeds(1)) fc.assert(property, { seed, numRuns: 20_000 });
});

test("a reshape and its inverse leave no division", () => {
  for (const shape of [
    [6, 7],
    [2, 3, 7],
    [1, 2, 1, 3, 7],
    [2, 2, 2, 5],
    [3, 2, 2, 2, 2],
  ]) {
    const position = Index.of(newVariable(0, shape.reduce((x, y) => x * y) - 1));
    expect(flatten(unflatten(position, shape), shape).key).toBe(position.key);
  }
});
