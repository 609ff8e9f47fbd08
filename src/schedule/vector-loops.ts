// Runs a body over a range in vectors, and on single lanes at the end and wherever the vector's assumptions fail.
import type { Lanes } from "../graph/routine.js";
import type { IndexVariable } from "../graph/symbolic.js";
import type { Variable } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import type { Writer } from "./writer.js";

/** Builds the work for one position of the loop's variable, or for `lanes` of them. */
export type LoopBody = (lanes: number) => void;

interface Vector {
  readonly variable: IndexVariable;
  /** Holds the first lane's position. */
  readonly counter: Variable;
  readonly lanes: Lanes;
  /** Undefined if all lanes are sure to be in range. */
  readonly end?: Value;
}

/** Builds one vector, and `otherwise` for when what that assumed doesn't hold. */
export function vectorOrElse({ b, lowering }: Writer, vector: Vector, build: () => void, otherwise: () => void): void {
  const { variable, counter, lanes, end } = vector;
  let assumptions: ReturnType<typeof lowering.assuming> = [];
  // The counter is read again inside, which keeps all that depends on it there while the rest can leave the loop.
  const whenTrue = b.nest(() => {
    lowering.bind(variable, b.get(counter), lanes);
    assumptions = lowering.assuming(build);
  }, false);
  const first = b.get(counter);
  lowering.bind(variable, first, lanes);
  const holds = lowering.test(assumptions);
  const condition = end ? first.le(end.minus(lanes.count)).and(holds) : holds;
  b.add({ kind: "if", condition, whenTrue, whenFalse: condition.known === 1 ? [] : b.nest(otherwise, true) });
}

export function scalarLoop(writer: Writer, variable: IndexVariable, start: Value, end: Value, body: LoopBody): void {
  writer.b.for(start, end, 1, (position) => {
    writer.lowering.bind(variable, position);
    body(1);
  });
}

/** For a CPU: as many vectors as will go, then one single position, and so on to the end. */
export function sweep(
  writer: Writer,
  variable: IndexVariable,
  [start, end]: readonly Value[],
  lanes: number,
  body: LoopBody,
): void {
  const { b, lowering } = writer;
  if (lanes === 1) {
    scalarLoop(writer, variable, start, end, body);
    return;
  }
  const counter = b.variable(start);
  const run = (count: number): void => {
    body(count);
    b.set(counter, b.get(counter).plus(count));
  };
  b.loop((whole) => {
    b.loop((vectors) => {
      const vector = { variable, counter, lanes: { count: lanes, multipleOf: 1 }, end };
      vectorOrElse(
        writer,
        vector,
        () => run(lanes),
        () => b.break(vectors),
      );
    });
    b.breakIf(b.get(counter).ge(end), whole);
    b.block(() => {
      lowering.bind(variable, b.get(counter));
      run(1);
    });
  });
}

/** For a GPU: the one vector at `first`, which is a multiple of `lanes` and below `end`. */
export function vectorAt(
  writer: Writer,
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
