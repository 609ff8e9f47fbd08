// One axis of a product may stand for several of an array's, as a window's taps and channels do. A segment is one line
// along the last of those. Loops that go segment by segment take an index apart once for each, not for every element.

import { inRuns, type Run } from "../../codegen/vector-loops.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/value.js";

/** A run along one of a factor's axes. If it lies within one segment, it may say where. */
export interface Place extends Run {
  readonly segment?: { readonly number: Value; readonly offset: Value };
}

/** Covers `count` positions from `start` on, with runs that cross no segment's end. `body` also gets a run's distance from the start. */
export function inSegments(
  b: Builder,
  [start, count]: readonly Value[],
  length: Value | undefined,
  lanes: number,
  body: (place: Place, distance: Value) => void,
): void {
  if (!length) {
    inRuns(b, count.like(0), count, lanes, (run) => body({ ...run, first: start.plus(run.first) }, run.first));
    return;
  }
  const end = start.plus(count);
  b.for(start.div(length), end.minus(1).div(length).plus(1), 1, (number) => {
    const base = number.times(length);
    inRuns(b, start.minus(base).max(0), end.minus(base).min(length), lanes, ({ first: offset, lanes }) =>
      body({ first: base.plus(offset), lanes, segment: { number, offset } }, base.minus(start).plus(offset)),
    );
  });
}
