// The two passes of attention. The forward one keeps two numbers for each query, from which the backward one makes the
// softmax again: the highest score, and the inverse of the sum. Their logarithm in one would round off the sum.

import { combineLanes } from "../../codegen/accumulator.js";
import { groupSizeFor, lanesFor } from "../../codegen/launch.js";
import { combineTeam } from "../../codegen/team.js";
import { Register } from "../../codegen/variables.js";
import type { Run } from "../../codegen/vector-loops.js";
import { partOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { RoutinePlan, Slot } from "../../graph/routine.js";
import { splitTail } from "../../ir/loops.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { type Axis, type Block, Blocks, blockFactor, inputFactor, type Matrix, type Position } from "./blocks.js";

/** On a GPU, the items that share a row of scores: more for a long one. */
const teamFor = (keys: number): number => (keys > 1024 ? 256 : 32);
/** On a CPU, the rows of one task. */
const TASK_ROWS = 32;

const [QUERIES, KEYS, VALUES] = [
  /* @__PURE__ */ inputFactor(0, "query", "depth"),
  /* @__PURE__ */ inputFactor(1, "key", "depth"),
  /* @__PURE__ */ inputFactor(2, "key", "width"),
];

/** Turns each row of scores into `exp(score - peak)`, in place. A row that is all hidden becomes zeros. */
function exponentiate(
  plan: RoutinePlan,
  blocks: Blocks,
  scores: Slot,
  peaks: Slot,
  inverses: Slot,
): (block: Block) => void {
  const { traits } = plan;
  const [type, pitch, isGpu] = [partOf(scores.dtype), scores.shape[2], traits.schedule === "gpu"];
  const [team, share] = [groupSizeFor(traits, teamFor(pitch)), isGpu ? 1 : TASK_ROWS];
  const lanes = isGpu ? 1 : lanesFor(traits, [scores.dtype]);
  const launch = plan.kernel("attention_softmax", team, (k) => {
    const { b } = k;
    const [pieces, queries, keys] = range(3).map(() => k.varying());
    const [group, member] = [b.groupId(), b.localId()].map((id) => id.cast(k.indexType));
    const matrix = blocks.open(k, group.div(pieces));
    k.memory(scores, "write");
    const row = (query: Run): void => {
      const fold = (
        start: number,
        merge: (x: Value, y: Value) => Value,
        term: (position: Position) => Value,
      ): Value => {
        const combiner = { types: [type], combine: ([x]: State, [y]: State) => [merge(x, y)] };
        const totals: State[] = [];
        splitTail(member, keys, lanes, (from, to, count) => {
          const total = new Register(b, [b.constant(type, start, count)]);
          b.for(from, to, count * team, (first) => {
            const key = { first, lanes: { count, multipleOf: 1 } };
            total.set(combiner.combine(total.get(), [term({ query, key } as Position)]));
          });
          totals.push(combineLanes(combiner, total.get(), count));
        });
        return combineTeam(b, traits, combiner, totals.reduce(combiner.combine), team)[0];
      };
      const score = (position: Position): Value => k.load(scores, matrix.inBlock(position))[0];
      // A NaN is passed over here, and reaches the result through the sum.
      const highest = fold(-Infinity, (x, y) => x.lt(y).select(y, x), score);
      const peak = highest.eq(-Infinity).select(0, highest);
      const sum = fold(
        0,
        (x, y) => x.add(y),
        (position) => {
          const weight = score(position).sub(peak).maths("exp");
          k.store(scores, matrix.inBlock(position), [weight]);
          return weight;
        },
      );
      b.if(member.eq(0), () => {
        const at = matrix.at(["query"], { query } as Position);
        k.store(peaks, at, [peak]);
        k.store(inverses, at, [sum.eq(0).select(0, sum.like(1).div(sum))]);
      });
    };
    const top = group.rem(pieces).times(share);
    if (isGpu) row({ first: top });
    else b.for(top, top.plus(share).min(queries), 1, (first) => row({ first }));
  });
  return (block) => {
    const pieces = Math.ceil(block.lengths.query / share);
    launch(block.matrices * pieces, [pieces, block.lengths.query, block.lengths.key, ...blocks.numbersOf(block)]);
  };
}

function runAll(blocks: Blocks, steps: readonly ((block: Block) => void)[]): void {
  for (const block of blocks.all) for (const step of steps) step(block);
}

/** From queries, keys, values and perhaps a mask, to the result, the peaks and the inverses. */
export function planForward(plan: RoutinePlan, causal: boolean): void {
  const blocks = new Blocks(plan, causal);
  const [result, peaks, inverses] = range(3).map((position) => plan.result(position));
  const scores = blocks.buffer();
  runAll(blocks, [
    blocks.product("scores", QUERIES, KEYS, (matrix, position, score) =>
      matrix.k.store(scores, matrix.inBlock(position), [blocks.masked(matrix, position, score, 3)]),
    ),
    exponentiate(plan, blocks, scores, peaks, inverses),
    blocks.product("values", blockFactor(scores), VALUES, ({ k, at }, position, sum) =>
      k.store(result, at(["query", "width"], position), [sum.mul(k.load(inverses, at(["query"], position))[0])]),
    ),
  ]);
}

/** Every block of a matrix has a share in the gradients of its keys and values. */
const addingTo =
  (total: Slot, ...axes: Axis[]) =>
  ({ k, at, leads }: Matrix, position: Position, sum: Value): void => {
    const coords = at(axes, position);
    k.memory(total, "write");
    k.b.if(
      leads,
      () => k.store(total, coords, [sum]),
      () => k.store(total, coords, [sum.add(k.load(total, coords)[0])]),
    );
  };

/**
 * To the gradients of the queries, keys and values. After those three, the inputs are the result's cotangent, the peaks,
 * the inverses, each row's product of the result and its cotangent, and perhaps a mask.
 */
export function planBackward(plan: RoutinePlan, causal: boolean): void {
  const blocks = new Blocks(plan, causal);
  const [ofQueries, ofKeys, ofValues] = range(3).map((position) => plan.result(position));
  const [buffer, cotangent] = [blocks.buffer(), inputFactor(3, "query", "width")];
  const [peak, inverse, mean] = [4, 5, 6].map(
    (input) => (matrix: Matrix, position: Position) => matrix.k.read(input, matrix.at(["query"], position))[0],
  );
  runAll(blocks, [
    blocks.product("weights", QUERIES, KEYS, (matrix, position, score) => {
      const weight = blocks.masked(matrix, position, score, 7).sub(peak(matrix, position)).maths("exp");
      matrix.k.store(buffer, matrix.inBlock(position), [weight.mul(inverse(matrix, position))]);
    }),
    blocks.product("to_values", blockFactor(buffer), cotangent, addingTo(ofValues, "key", "width")),
    // The gradients of the scores take the place of the weights.
    blocks.product("to_scores", cotangent, VALUES, (matrix, position, ofWeight) => {
      const [{ k }, at] = [matrix, matrix.inBlock(position)];
      k.memory(buffer, "write");
      k.store(buffer, at, [k.load(buffer, at)[0].mul(ofWeight.sub(mean(matrix, position)))]);
    }),
    blocks.product("to_keys", blockFactor(buffer), QUERIES, addingTo(ofKeys, "key", "depth")),
    blocks.product("to_queries", blockFactor(buffer), KEYS, ({ k, at }, position, sum) =>
      k.store(ofQueries, at(["query", "depth"], position), [sum]),
    ),
  ]);
}
