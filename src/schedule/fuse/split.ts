// Rewrites one reduction as several, for when it has too few results or its results share costly work.
import { range } from "../../core/shape.js";
import type { MapRule, Read, ReduceRule } from "../../graph/rule.js";
import { type Coords, Index } from "../../graph/symbolic.js";
import { select } from "../../ir/ops/complex.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Spread } from "../choose/reduction.js";
import { FUSION } from "../choose/tuning.js";
import { isLargeAndRounds, ScheduleNode } from "../node.js";

/** The cost of a table's element, as if all that the table is made of were stored. */
function costWithin(table: ScheduleNode): number {
  const members = new Set([table]);
  for (const { inputs } of members) for (const input of inputs) if (input.grain !== "rows") members.add(input);
  const costOf = ({ rule, ownCost, inputs }: ScheduleNode): number =>
    (ownCost + inputs.length) * (rule?.kind === "reduce" ? rule.length : 1);
  return [...members].reduce((sum, member) => sum + costOf(member), 0);
}

/**
 * In a sum of vectors over all pairs, such as the forces on bodies, a vector's components share costly work. As separate
 * reductions they run in one loop, which does that work once. This makes `node` a choice among them and gives them, or
 * gives none if that would not pay.
 */
export function splitComponents(node: ScheduleNode, rule: ReduceRule): ScheduleNode[] {
  const { shape, dtype, inputs } = node;
  const [table] = inputs;
  const { size } = table;
  const [isTableOfPairs, cost] = isLargeAndRounds(rule)
    ? [table.grain === "table", costWithin(table)]
    : [table.isTableOfPairs, table.cost];
  const axis = shape.findLastIndex((length) => length > 1 && length <= FUSION.components.most);
  if (
    axis < 0 ||
    node.position < 0 ||
    cost <= FUSION.roundTripCost ||
    !isTableOfPairs ||
    size < FUSION.components.fromPairs
  )
    return [];
  const components = range(shape[axis]).map((component) => {
    const whole = (at: Coords): Coords => at.toSpliced(axis, 0, Index.of(component));
    const own: ReduceRule = {
      ...rule,
      reads: (at, position) => rule.reads(whole(at), position),
      indices: (at, position) => rule.indices?.(whole(at), position) ?? [position],
    };
    return new ScheduleNode({ shape: shape.toSpliced(axis, 1), dtype }, -1, own, inputs);
  });
  const choice: MapRule = {
    kind: "map",
    name: rule.name,
    cost: 1,
    reads: (at) => components.map((_, input) => ({ input, at: at.toSpliced(axis, 1) })),
    indices: (at) => [at[axis]],
    emit: ({ args, indices: [which] }) => args.reduce((chosen, each, k) => select(which.eq(k), each, chosen)),
  };
  node.define(choice, components);
  return components;
}

/** Makes `node` a reduction of partial results, and gives those: one array for each part of the reducer's state. */
export function splitReduction(node: ScheduleNode, rule: ReduceRule, { chunk, interleave }: Spread): ScheduleNode[] {
  const { name, reducer } = rule;
  const parts = interleave ?? Math.ceil(rule.length / (chunk as number));
  const rounds = Math.floor(rule.length / parts);
  const indicesOf = (at: Coords, position: Index): Coords => rule.indices?.(at, position) ?? [position];
  const original = ([part]: Coords, position: Index): Index =>
    interleave ? part.plus(position.times(parts)) : position;
  const ofParts: ReduceRule = {
    ...rule,
    ...(interleave ? { length: rounds } : { chunk }),
    reads: (at, position) => rule.reads(at.slice(1), original(at, position)),
    indices: (at, position) => indicesOf(at.slice(1), original(at, position)),
  };
  const partials = reducer.types.map((dtype, k) => {
    const partial: ReduceRule = {
      ...ofParts,
      reducer: { ...reducer, divisor: undefined, finish: (state) => [state[k]] },
    };
    return new ScheduleNode({ shape: [parts, ...node.shape], dtype }, -1, partial, node.inputs);
  });

  const count = partials.length;
  const readPartials = (at: Coords, part: Index): Read[] => range(count).map((input) => ({ input, at: [part, ...at] }));
  const plain: ReduceRule = {
    kind: "reduce",
    name,
    length: parts,
    reducer: { ...reducer, lift: (args) => args.flat(), append: undefined, values: undefined },
    reads: readPartials,
  };
  // Interleaving leaves over fewer positions than there are parts. The final reduction adds one to each of the first parts.
  const leftOver = (part: Index): Index => part.plus(rounds * parts).clamp(0, rule.length - 1);
  const withLastRound: ReduceRule = {
    ...plain,
    reads: (at, part) => [
      ...readPartials(at, part),
      ...rule.reads(at, leftOver(part)).map((read) => ({ ...read, input: count + read.input })),
    ],
    indices: (at, part) => [part.plus(rounds * parts).minus(leftOver(part)), ...indicesOf(at, leftOver(part))],
    reducer: {
      ...plain.reducer,
      lift(args, excess, ...indices): State {
        const state = args.slice(0, count).flat();
        return select(excess.eq(0), reducer.combine(state, reducer.lift(args.slice(count), ...indices)), state);
      },
    },
  };
  // Its consumers' levels were worked out from its old level, so that must stay.
  const { level } = node;
  if (interleave && rounds * parts < rule.length) node.define(withLastRound, [...partials, ...node.inputs]);
  else node.define(plain, partials);
  node.level = level;
  return partials;
}
