// Array and object literals, and vectors. Their elements are separate values, and never in memory.
import { Cell, Phi } from "./cells.js";
import type { Context } from "./context.js";
import { compareIntegers, intConstant, knownInteger, mayRelyOn } from "./integers.js";
import { between } from "./interval.js";
import { toWhole } from "./numbers.js";
import { fixedRange } from "./ranges.js";
import { refuse } from "./source.js";
import { type AbstractValue, builtIn, type Int, nameOf, type ObjectValue, type Tuple, UNDEFINED } from "./values.js";

export const tupleOf = (
  cx: Context,
  key: string,
  items: readonly AbstractValue[],
  keys?: readonly string[],
): Tuple => ({
  kind: "tuple",
  cells: items.map((item, at) => new Cell(cx, `${key}[${at}]`, "An element").initialise(item)),
  keys,
});

export function elementsOf(value: AbstractValue | undefined, operation: string): AbstractValue[] {
  if (value?.kind === "tuple" && !value.keys) return value.cells.map((cell) => cell.read());
  return refuse(`${operation} needs a tuple, such as [a, b] or a vector from t.vload4, not ${nameOf(value)}.`);
}

export function callOf(value: AbstractValue | undefined): NonNullable<ObjectValue["call"]> {
  return (value?.kind === "object" && value.call) || refuse(`A function is needed here, not ${nameOf(value)}.`);
}

/** Builds `visit` for the element that an index picks: for each element in turn, if it is only known at run time. */
export function pickCell(cx: Context, { cells, keys }: Tuple, value: AbstractValue, visit: (cell: Cell) => void): void {
  if (keys) refuse("An object can't be indexed. Name the member, as in point.x.");
  const index = toWhole(cx, value, "the index into a tuple", intConstant(cx, cells.length));
  const outside = (found: number | bigint): string => `index ${found} is out of range for a tuple of ${cells.length}.`;
  const known = knownInteger(index);
  if (known !== undefined || cells.length === 0) {
    visit(cells[known ?? 0] ?? refuse(`The ${outside(known ?? 0)}`));
    return;
  }
  if (!mayRelyOn(cx, cx.flow.rangeOf(index), fixedRange(between(0, cells.length - 1)))) {
    cx.checks.require(index.value.cast("uint64").lt(cells.length), outside, index.value);
  }
  const halve = (from: number, to: number, key: Int): void => {
    if (to - from === 1) visit(cells[from]);
    else {
      const middle = (from + to) >> 1;
      const isLow = compareIntegers(cx, "lt", key, intConstant(cx, middle));
      cx.flow.branch(
        isLow,
        () => halve(from, middle, key),
        () => halve(middle, to, key),
      );
    }
  };
  halve(0, cells.length, index);
}

export function tupleElement(cx: Context, tuple: Tuple, index: AbstractValue, key: string): AbstractValue {
  const fixed = index.kind === "int" && !tuple.keys ? tuple.cells[knownInteger(index) ?? -1] : undefined;
  if (fixed) return fixed.read();
  const phi = new Phi(cx, key, "value");
  pickCell(cx, tuple, index, (cell) => phi.put(cell.read()));
  return phi.take();
}

export function tupleMember(cx: Context, tuple: Tuple, name: string): AbstractValue | undefined {
  const { cells, keys } = tuple;
  if (keys) return cells[keys.lastIndexOf(name)]?.read();
  const apply = (fn: AbstractValue, site: string, at: number, ...before: AbstractValue[]): AbstractValue =>
    callOf(fn)([...before, cells[at].read(), intConstant(cx, at), tuple], `${site}#${at}`, "value");
  const mapped = (fn: AbstractValue, site: string): AbstractValue[] => cells.map((_, at) => apply(fn, site, at));
  switch (name) {
    case "length":
      return intConstant(cx, cells.length);
    case "map":
      return builtIn(name, ([fn], site) => tupleOf(cx, site, mapped(fn, site)));
    case "forEach":
      return builtIn(name, ([fn], site) => {
        mapped(fn, site);
        return UNDEFINED;
      });
    case "reduce":
      return builtIn(name, ([fn, start], site) => {
        let total = start ?? cells[0]?.read() ?? refuse("An empty tuple can only be reduced from a starting value.");
        for (let at = start ? 0 : 1; at < cells.length; at++) total = apply(fn, site, at, total);
        return total;
      });
    default:
      return undefined;
  }
}
