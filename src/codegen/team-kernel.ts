// Kernels whose jobs are each done by a team: a work-group on a GPU, and one item with vector loops on a CPU.

import type { DType } from "../core/dtype.js";
import type { Traits } from "../device/backend.js";
import type { Launcher, RoutineKernel, RoutinePlan } from "../graph/routine.js";
import type { Reducer, State } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";
import { Accumulator, foldVectors, inBlocks, splitLanes } from "./accumulator.js";
import { groupSizeFor, lanesFor } from "./launch.js";
import { combineTeam } from "./team.js";
import { inRuns, type Run } from "./vector-loops.js";

/** The size of a GPU's team, for loops up to each length. More members share the loop, but wait longer at barriers. */
// biome-ignore format: a table
const TEAM_SIZES = [[8, 1], [128, 32], [1024, 256], [Infinity, 1024]];
/** How many teams of one item share a GPU's group. */
const SOLO_GROUP = 64;

export interface TeamOptions {
  /** The longest loop that a team shares out. With 1, the default, each job has a single item. */
  readonly length?: number;
  /** The size of a GPU's team, if that is not to follow from the length. */
  readonly members?: number;
  /** The dtype for whose vectors a CPU's loops are made. Without it, they take one position at a time. */
  readonly vectorsOf?: DType;
}

export class Team {
  readonly #k: RoutineKernel;
  readonly #traits: Traits;
  readonly #size: number;
  readonly #lanes: number;
  readonly #member: Value;

  constructor(k: RoutineKernel, traits: Traits, size: number, lanes: number) {
    this.#k = k;
    this.#traits = traits;
    this.#size = size;
    this.#lanes = lanes;
    this.#member = (size > 1 ? k.b.localId() : k.b.int(0)).cast(k.indexType);
  }

  /** The same members, for a fold that takes one position at a time. */
  get withoutVectors(): Team {
    return new Team(this.#k, this.#traits, this.#size, 1);
  }

  /** Shares out the positions from `from` up to `to`. Loops with equal starts share them out alike. */
  each(from: Value, to: Value, body: (run: Run) => void): void {
    if (this.#size === 1) inRuns(this.#k.b, from, to, this.#lanes, body);
    else this.eachSingly(from, to, (first) => body({ first }));
  }

  eachSingly(from: Value, to: Value, body: (position: Value) => void): void {
    this.#k.b.for(from.plus(this.#member), to, this.#size, body);
  }

  once(body: () => void): void {
    this.#k.b.if(this.#member.eq(0), body);
  }

  /** Waits for the other members, and for their stores. */
  sync(): void {
    if (this.#size > 1) this.#k.b.barrier();
  }

  /**
   * Gives every member the total over some positions. In a loop, call `sync` before folding again. A team
   * without `vectorsOf` may fold `width` totals at once, one in each lane.
   */
  fold(reducer: Reducer, from: Value, to: Value, lift: (run: Run) => State, width = 1): State {
    const { b } = this.#k;
    const lanes = this.#lanes;
    if (lanes > 1)
      return foldVectors(b, [reducer], [from, to], { lanes }, (start, end, add) =>
        this.each(start, end, (run) => add([lift(run)], run.lanes?.count ?? 1)),
      )[0];
    const accumulator = new Accumulator(b, reducer, width);
    inBlocks(b, [accumulator], [from, to, this.#size], (start, end) =>
      this.each(start, end, (run) => accumulator.add(lift(run))),
    );
    const own = accumulator.state;
    if (this.#size === 1) return own;
    const totals = splitLanes(own, width).map((state) => combineTeam(b, this.#traits, reducer, state, this.#size));
    return own.map((_, part) => b.pack(totals.map((total) => total[part])));
  }
}

/** Queues `jobs` for each batch (the first axis of the first input), with the numbers for the kernel's `varying` parameters. */
export type JobLauncher = (jobs: number, varying?: readonly number[]) => void;

export function teamKernel(
  plan: RoutinePlan,
  name: string,
  { length = 1, members, vectorsOf }: TeamOptions,
  build: (k: RoutineKernel, batch: Value, job: Value, team: Team) => void,
): JobLauncher {
  const { traits } = plan;
  const [batches] = plan.inputs[0].shape;
  const size = groupSizeFor(traits, members ?? TEAM_SIZES.find(([longest]) => length <= longest)?.[1] ?? 1);
  const groupSize = size > 1 ? size : groupSizeFor(traits, SOLO_GROUP);
  const lanes = traits.schedule === "gpu" || !vectorsOf ? 1 : lanesFor(traits, [vectorsOf]);
  let launch: Launcher | undefined;
  return (jobs, varying = []) => {
    if (jobs <= 0) return;
    launch ??= plan.kernel(name, groupSize, (k) => {
      const [total, each] = [k.varying(), k.varying()];
      const number = size > 1 ? k.b.groupId().cast(k.indexType) : k.b.globalId(0, k.indexType);
      const work = (): void => build(k, number.div(each), number.rem(each), new Team(k, traits, size, lanes));
      if (groupSize === size) work();
      else k.b.if(number.lt(total), work);
    });
    launch(Math.ceil((batches * jobs * size) / groupSize), [batches * jobs, jobs, ...varying]);
  };
}
