// Records a function so that the backward pass can compute it again, in place of keeping what it made.
import type { NDArray } from "../array/ndarray.js";
import { type Applicable, atLevel, findLevel, findLevelFrom } from "../array/transforming.js";
import { isInexact } from "../core/dtype.js";
import { place } from "../device/registry.js";
import type { Node } from "../graph/node.js";
import { stopGradient } from "../ops/stop-gradient.js";
import { apply, fresh, type Program, Recorder, replay, runUnseen, standIn, takeOver, typed } from "./program.js";
import { detach } from "./trace.js";

/** It takes over the floats that other levels follow. The results have values, so that the function can branch on them. */
class Rehearsal extends Recorder {
  readonly firstArray = standIn({ shape: [], dtype: "bool", placement: place() }).serial;
  readonly made: Node[] = [];
  readonly #differentiated = new WeakSet<Node>();
  readonly #isNeeded = findLevel(({ kind }) => kind === "derivative") !== undefined;

  override follows(node: Node): boolean {
    if (super.follows(node)) return true;
    return (
      this.#isNeeded && isInexact(node.dtype) && findLevelFrom(this.outer, (level) => level.follows(node)) !== undefined
    );
  }

  override differentiates(node: Node): boolean {
    return this.#differentiated.has(node);
  }

  protected override outputsOf(operation: Applicable, inputs: readonly NDArray[]): NDArray[] {
    const run = (given: readonly NDArray[]): NDArray[] =>
      typeof operation.key === "string" ? operation.run(given).map(fresh) : operation.run(given);
    const outputs = runUnseen({ ...operation, run }, inputs);
    const passes =
      operation.key !== stopGradient &&
      inputs.some(({ node }) => findLevelFrom(this, (level) => level.differentiates(node)));
    for (const { node } of outputs) {
      if (node.size > 0) this.made.push(node);
      if (passes && isInexact(node.dtype)) this.#differentiated.add(node);
    }
    return outputs;
  }
}

const runnerOf = (program: Program) => (inputs: readonly NDArray[]) => replay(program, inputs);

/** The results of `fn`, as those of one operation. */
export function recomputed(fn: () => readonly NDArray[]): readonly NDArray[] {
  const rehearsal = new Rehearsal("other");
  const results = atLevel(rehearsal, fn);
  if (rehearsal.made.length === 0) return results;
  const program = rehearsal.finish(results);
  const types = program.results.map((result) => program.types[result]);
  // An array that left the function by another way would have lost its derivative.
  for (const node of rehearsal.made) detach(node);
  const operation = typed("checkpoint", program, types, runnerOf(program));
  return apply(operation, rehearsal.captured.map(takeOver));
}
