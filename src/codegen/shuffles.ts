// Exchanges of lanes between vectors, made of the one shuffle that every processor has.
import { range } from "../core/shape.js";
import type { Element } from "../ir/ops/complex.js";

/** The lanes of two elements in turn: those of their lower halves, and those of their upper halves. */
export function zipped(x: Element, y: Element): Element[] {
  const [{ lanes }] = x;
  const picks = (half: number): number[] =>
    range(lanes).map((lane) => (lane % 2) * lanes + ((half * lanes + lane) >> 1));
  return [0, 1].map((half) => x.map((part, own) => part.shuffle(picks(half), y[own])));
}

/** The first lanes of all elements, then their second lanes, and so on. Their count is a power of two. */
export function transposed(elements: readonly Element[], lanes = elements.length): Element[] {
  const half = elements.length / 2;
  let rows: Element[] = elements.map((element) => element.map((part) => part.splat(lanes)));
  for (let round = 1; round < elements.length; round *= 2) {
    const old = rows;
    rows = range(half).flatMap((row) => zipped(old[row], old[row + half]));
  }
  return rows;
}
