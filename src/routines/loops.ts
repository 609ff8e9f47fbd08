// Loops that products and factorisations share.
import type { Lanes } from "../graph/routine.js";
import type { Builder } from "../ir/builder.js";
import type { Element } from "../ir/ops/complex.js";
import type { Value } from "../ir/value.js";
import { Register } from "./places.js";

/** A position along an axis, or with `lanes` the first of several neighbours. */
export interface Run {
  readonly first: Value;
  readonly lanes?: Lanes;
}

/** Covers `start` to `end` with vectors of `count` lanes, and what is left with single positions. */
export function inRuns(b: Builder, start: Value, end: Value, count: number, body: (run: Run) => void): void {
  const rest = end.minus(
    end
      .minus(start)
      .max(0)
      .and(count - 1),
  );
  if (count > 1) b.for(start, rest, count, (first) => body({ first, lanes: { count, multipleOf: 1 } }));
  b.for(count > 1 ? rest : start, end, 1, (first) => body({ first }));
}

/** Folds an element, or any list of values, over the positions from `start` to `end`. */
export function foldOver(
  b: Builder,
  start: Value,
  end: Value,
  initial: Element,
  next: (position: Value, running: Element) => Element,
): Element {
  const running = new Register(b, initial);
  b.for(start, end, 1, (position) => running.set(next(position, running.get())));
  return running.get();
}
