// Recognises a stencil's indices: each is linear in one variable, except where it is clamped near the ends of an axis.
import type { Bound, Index, IndexVariable } from "../../graph/symbolic.js";
import { STENCIL } from "./tuning.js";

/** `slope * variable + intercept`, for as long as no clamp acts. */
interface Line {
  readonly variable: IndexVariable;
  readonly slope: number;
  readonly intercept: number;
}

/** The values of a variable from `start` up to but not including `end`. */
export interface VariableSpan {
  readonly variable: IndexVariable;
  readonly start: number;
  readonly end: number;
}

function lineOf(index: Index): Line | undefined {
  let variable: IndexVariable | undefined;
  let [slope, intercept] = [0, index.constant];
  for (const { atom, factor } of index.terms) {
    const part =
      atom.kind === "variable" ? { variable: atom, slope: 1, intercept: 0 } : atom.kind === "clamp" && lineOf(atom.of);
    if (!part || (variable && variable !== part.variable)) return undefined;
    variable = part.variable;
    slope += factor * part.slope;
    intercept += factor * part.intercept;
  }
  return variable && slope !== 0 ? { variable, slope, intercept } : undefined;
}

/** Where a bound on a line holds. */
export function whereHolds({ index, low, high }: Bound): VariableSpan[] {
  const line = lineOf(index);
  if (!line) return [];
  const ends = [low, high].map((end) => (end - line.intercept) / line.slope);
  return [{ variable: line.variable, start: Math.ceil(Math.min(...ends)), end: Math.floor(Math.max(...ends)) + 1 }];
}

/** For each clamp of a line in `index`, where it does nothing. */
export function whereUnclamped(index: Index): VariableSpan[] {
  return index.terms.flatMap(({ atom }) => {
    if (atom.kind === "variable") return [];
    const own = atom.kind === "clamp" ? whereHolds({ index: atom.of, low: atom.low, high: atom.high }) : [];
    return [...own, ...whereUnclamped(atom.of)];
  });
}

/** For an index that is a line. */
function evaluate({ terms, constant }: Index, position: number): number {
  return terms.reduce((sum, { atom, factor }) => {
    const value =
      atom.kind === "clamp" ? Math.min(Math.max(evaluate(atom.of, position), atom.low), atom.high) : position;
    return sum + factor * value;
  }, constant);
}

/** An index that always lies from `least` to `most` beyond `slope * variable`. */
export interface Neighbour {
  readonly variable: IndexVariable;
  readonly slope: number;
  readonly least: number;
  readonly most: number;
}

export function asNeighbour(index: Index): Neighbour | undefined {
  const line = lineOf(index);
  if (!line || line.slope < 0) return undefined;
  const { variable, slope } = line;
  const length = variable.max + 1;
  const spans = whereUnclamped(index);
  const start = Math.min(length, Math.max(0, ...spans.map((each) => each.start)));
  const end = Math.max(start, Math.min(length, ...spans.map((each) => each.end)));
  if (length - (end - start) > 2 * STENCIL.border) return undefined;
  const offsets = start < end ? [line.intercept] : [];
  for (let position = 0; position < length; position++) {
    if (position === start) position = end;
    if (position < length) offsets.push(evaluate(index, position) - slope * position);
  }
  return { variable, slope, least: Math.min(...offsets), most: Math.max(...offsets) };
}
