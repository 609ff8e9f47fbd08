// Vector loops and their tails. `inRuns` is the plain kind. The others bind a symbolic index, and let a vector's code
// assume that no border falls inside it (see `Assumption`). Where one does, they run single lanes, as in the tail.
import type { Lanes } from "../graph/routine.js";
import type { IndexVariable } from "../graph/symbolic.js";
import type { Builder } from "../ir/builder.js";
import type { Statement, Variable } from "../ir/kernel.js";
import { splitTail } from "../ir/loops.js";
import type { Value } from "../ir/value.js";
import type { Assumption, IndexLowering } from "./lower-index.js";

/** A position along an axis, or with `lanes` the first of several neighbours. */
export interface Run {
  readonly first: Value;
  readonly lanes?: Lanes;
}

/** Covers `start` to `end` with vectors of `count` lanes, and what is left with single positions. */
export function inRuns(b: Builder, start: Value, end: Value, count: number, body: (run: Run) => void): void {
  splitTail(start, count > 1 ? end.max(start) : end, count, (from, to, lanes) =>
    b.for(from, to, lanes, (first) => body(lanes > 1 ? { first, lanes: { count: lanes, multipleOf: 1 } } : { first })),
  );
}

/** What it takes to write code over symbolic indices. */
interface IndexWriter {
  readonly b: Builder;
  readonly lowering: IndexLowering;
}

/** Builds the work for one position of the loop's variable, or for `lanes` of them. With `meetsBorders`, a single
 * position need not be one of the last. */
export type LoopBody = (lanes: number, meetsBorders?: boolean) => void;

interface Vector {
  readonly variable: IndexVariable;
  /** Holds the first lane's position. */
  readonly counter: Variable;
  readonly lanes: Lanes;
  /** Undefined if all lanes are sure to be in range. */
  readonly end?: Value;
}

/** Builds `build` for the vector at the counter, and gives its statements and how many positions they are right for. */
function assume(
  { b, lowering }: IndexWriter,
  vector: Vector,
  around: (build: () => void) => void,
  build: () => void,
): { statements: Statement[]; reach: Value; assumes: boolean } {
  const { variable, counter, lanes, end } = vector;
  let assumptions: Assumption[] = [];
  // Reading the counter inside keeps what depends on it in the loop, and lets the builder hoist everything else.
  const statements = b.nest(() => {
    around(() => {
      lowering.bind(variable, b.get(counter), lanes);
      assumptions = lowering.assuming(build);
    });
  }, false);
  const first = b.get(counter);
  lowering.bind(variable, first, lanes);
  return {
    statements,
    reach: lowering.reach(assumptions, end ? end.minus(first) : first.like(lanes.count)),
    assumes: assumptions.length > 0,
  };
}

/** Builds one vector, and `otherwise` for when what that assumed doesn't hold. */
export function vectorOrElse(writer: IndexWriter, vector: Vector, build: () => void, otherwise: () => void): void {
  const { statements, reach } = assume(writer, vector, (once) => once(), build);
  const condition = reach.ge(vector.lanes.count);
  writer.b.add({
    kind: "if",
    condition,
    whenTrue: statements,
    whenFalse: condition.known === 1 ? [] : writer.b.nest(otherwise, true),
  });
}

export function scalarLoop(
  writer: IndexWriter,
  variable: IndexVariable,
  start: Value,
  end: Value,
  body: LoopBody,
): void {
  writer.b.for(start, end, 1, (position) => {
    writer.lowering.bind(variable, position);
    body(1);
  });
}

/**
 * What takes the positions that whole vectors leave.
 * - "singles": single lanes.
 * - "quarters": vectors a quarter as long first, at the price of a third copy of the body.
 * - "overlap": a last vector that overlaps the one before. The body must not mind running twice for a position.
 * - "aligned": single lanes, up to the next multiple of the lanes.
 */
export type Tail = "singles" | "quarters" | "overlap" | "aligned";

/** For a CPU. Each turn runs vectors for as far as their assumptions hold, with no tests, or else one step of the tail. */
export function vectorLoop(
  writer: IndexWriter,
  variable: IndexVariable,
  [start, end]: readonly Value[],
  lanes: number,
  body: LoopBody,
  tail: Tail = "singles",
): void {
  const { b, lowering } = writer;
  if (lanes === 1) {
    scalarLoop(writer, variable, start, end, body);
    return;
  }
  const counter = b.variable(start);
  const stop = b.declare(start.type);
  let meetsBorders = false;
  const run = (count: number): void => {
    body(count, meetsBorders);
    b.set(counter, b.get(counter).plus(count));
  };
  const untilStop = (vector: () => void): void =>
    b.loop((vectors) => {
      b.breakIf(b.get(counter).ge(b.get(stop)), vectors);
      vector();
    });
  const vectorOf = (count: number): Vector => ({ variable, counter, lanes: { count, multipleOf: 1 }, end });
  const single = (): void => {
    lowering.bind(variable, b.get(counter));
    run(1);
  };
  // Stepping back is tried only once. The last vector's assumptions may fail too, and the loop would never end.
  const mayStepBack = tail === "overlap" && b.variable(end.minus(start).ge(lanes));
  const tailStep = (): void => {
    if (mayStepBack) {
      const last = end.minus(lanes);
      const stepBack = (): void => {
        b.set(counter, last);
        b.set(mayStepBack, 0);
      };
      b.if(b.get(mayStepBack).and(b.get(counter).gt(last)), stepBack, single);
    } else if (tail === "quarters") vectorOrElse(writer, vectorOf(lanes / 4), () => run(lanes / 4), single);
    else single();
  };
  b.loop((whole) => {
    const first = b.get(counter);
    b.breakIf(first.ge(end), whole);
    const { statements, reach, assumes } = assume(writer, vectorOf(lanes), untilStop, () => run(lanes));
    meetsBorders = assumes;
    b.set(stop, first.plus(reach).minus(lanes - 1));
    const condition = tail === "aligned" && assumes ? reach.ge(lanes).and(first.and(lanes - 1).eq(0)) : reach.ge(lanes);
    b.add({ kind: "if", condition, whenTrue: statements, whenFalse: b.nest(tailStep, true) });
  });
}

/** For a GPU: the one vector at `first`, which is a multiple of `lanes` and below `end`. */
export function vectorAt(
  writer: IndexWriter,
  variable: IndexVariable,
  [first, end]: readonly Value[],
  lanes: number,
  body: LoopBody,
): void {
  const { b, lowering } = writer;
  if (lanes === 1) {
    lowering.bind(variable, first);
    body(1);
    return;
  }
  const whole = (variable.max + 1) % lanes === 0;
  const vector = {
    variable,
    counter: b.variable(first),
    lanes: { count: lanes, multipleOf: lanes },
    end: whole ? undefined : end,
  };
  vectorOrElse(
    writer,
    vector,
    () => body(lanes),
    () => scalarLoop(writer, variable, first, first.plus(lanes).min(end), body),
  );
}
