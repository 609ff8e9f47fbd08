// Replays a program on many rows at once.
import type { NDArray } from "../array/ndarray.js";
import { broadcastTo } from "../numpy/shapes.js";
import { loopOver } from "./loop-over.js";
import { apply, type Program, reach, replay } from "./program.js";
import { listOf, Use, zerosOf } from "./rule.js";
import { rulesOf } from "./rulebook.js";

function rowByRow({ operation, inputs }: Use, mapped: readonly boolean[], length: number): NDArray[] {
  const sequences = inputs.filter((_, k) => mapped[k]);
  return loopOver({ carries: [], sequences, length }, (_, rows) =>
    apply(
      operation,
      inputs.map((input, k) => (mapped[k] ? (rows.shift() as NDArray) : input)),
    ),
  );
}

/** The `mapped` arguments have `size` rows along their first axis. So have the results, unless `stays` says that one needs none. */
export function replayMapped(
  program: Program,
  args: readonly NDArray[],
  mapped: readonly boolean[],
  size: number,
  stays: (result: number, isMapped: boolean) => boolean = () => false,
): NDArray[] {
  const reached = reach(program, mapped);
  const results = replay(program, args, ({ operation, inputs: places, outputs }, inputs) => {
    const own = places.map((place) => reached[place]);
    if (!own.includes(true)) return apply(operation, inputs);
    const types = outputs.map((place) => ({ ...program.types[place], shape: [size, ...program.types[place].shape] }));
    if (types.every(({ shape }) => shape.includes(0))) return types.map(zerosOf);
    const use = new Use(
      operation,
      inputs,
      places.map((place) => program.types[place]),
    );
    return listOf(rulesOf(operation).batch?.(use, own, size) ?? rowByRow(use, own, size));
  });
  return results.map((result, k) => {
    const isMapped = reached[program.results[k]];
    return stays(k, isMapped) || isMapped ? result : broadcastTo(result, [size, ...result.shape]);
  });
}
