// Eigenvalues and eigenvectors of real symmetric tridiagonal matrices, by Cuppen's divide and conquer. Blocks on the
// diagonal start at one element and merge in pairs, so all the merges of a level run at once. One team makes each leaf,
// whose size is such that the later merges, which cost most, have equal halves.

import { lanesFor } from "../../codegen/launch.js";
import { type JobLauncher, teamKernel } from "../../codegen/team-kernel.js";
import { foldOver, Register } from "../../codegen/variables.js";
import { type DType, partOf } from "../../core/dtype.js";
import { powerOfTwoAbove, range } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { multiplyAdd } from "../products/tile.js";
import { blockMultiplier } from "./block-product.js";
import { blocksOf, type List, Matrix, openList, roundoffOf } from "./matrix.js";
import { exactWeight, findRoot, gapTo, type Problem, type Root } from "./secular.js";

/** The largest side of a leaf. */
const LEAF = 32;

/**
 * In a merge, a pole that needs no root is "deflated": it is an eigenvalue already, once its weight has been rotated
 * onto a partner. The others fill the block's part of these lists from the front, and the deflated ones from the back.
 */
const REAL_LISTS = ["couplings", "poles", "weights", "cosines", "sines", "origins", "shifts"] as const;
/** For a pole, the eigenvector of a half that it belongs to, and its partner's. For a block, where the front part ends. */
const INDEX_LISTS = ["sources", "partners", "ends"] as const;

type ListName = (typeof REAL_LISTS)[number] | (typeof INDEX_LISTS)[number] | "values";
type Lists = Readonly<Record<ListName, Slot>>;

interface Setting {
  readonly lists: Lists;
  /** For sums over the poles. */
  readonly lanes: number;
}

/** A merge inside a kernel: of the halves from `from` to `middle` and from there to `to`. */
class Merge {
  readonly k: RoutineKernel;
  readonly batch: Value;
  readonly from: Value;
  readonly middle: Value;
  readonly to: Value;
  readonly #lists: Lists;
  readonly #lanes: number;

  /** The one of `size` that holds `position`, among those that cover `first` to `end`. */
  constructor(
    k: RoutineKernel,
    batch: Value,
    { lists, lanes }: Setting,
    [first, end, size]: readonly Value[],
    position: Value,
  ) {
    this.k = k;
    this.batch = batch;
    this.from = position.minus(position.minus(first).rem(size));
    this.middle = this.from.plus(size.shr(1)).min(end);
    this.to = this.from.plus(size).min(end);
    this.#lists = lists;
    this.#lanes = lanes;
  }

  list(name: ListName, access: "read" | "write" = "read"): List {
    return openList(this.k, this.#lists[name], this.batch, access);
  }

  get(name: ListName, position: Value): Value {
    const [value] = this.list(name).get(position);
    return value.type === "int32" ? value.cast(this.k.indexType) : value;
  }

  set(position: Value, values: Partial<Record<ListName, Value>>): void {
    for (const [name, value] of Object.entries(values) as [ListName, Value][]) {
      this.list(name, "write").set(position, [this.#lists[name].dtype === "int32" ? value.cast("int32") : value]);
    }
  }

  /** The element that joins the halves, which is 0 if there is no second half. */
  get coupling(): Value {
    return this.middle.lt(this.to).select(this.get("couplings", this.middle.minus(1)), 0);
  }

  get problem(): Problem {
    return { from: this.from, to: this.get("ends", this.from), poles: this.list("poles"), lanes: this.#lanes };
  }

  root(j: Value): Root {
    return { origin: this.get("origins", j), shift: this.get("shifts", j) };
  }
}

/** What one position of a merge does, once all have done the phase before. */
type Phase = (merge: Merge, position: Value) => void;

/** Takes the halves' eigenvalues in rising order, and holds each back until the next shows whether the two are too close. */
function deflate(merge: Merge, vectors: Matrix): void {
  const { k, from, middle, to, coupling } = merge;
  const { b } = k;
  const q = vectors.open(k, merge.batch);
  const [zero, one] = [coupling.like(0), coupling.like(1)];
  const ends = [from, middle.minus(1), middle.min(to.minus(1)), to.minus(1)];
  const tolerance = ends.reduce((most, i) => most.max(merge.get("values", i).abs()), one).mul(2 * roundoffOf(one));
  const [left, right, front, back] = [from, middle, from, to].map((start) => b.variable(start));
  const held = new Register(b, [zero, zero, from]);
  const keepHeld = (): void => {
    const [poles, weights, sources] = held.get();
    b.if(weights.ne(0), () => {
      merge.set(b.get(front), { poles, weights, sources });
      b.set(front, b.get(front).plus(1));
    });
  };
  const retire = (poles: Value, sources: Value, partners: Value, cosines: Value, sines: Value): void => {
    b.set(back, b.get(back).minus(1));
    merge.set(b.get(back), { poles, sources, partners, cosines, sines });
  };

  b.for(from, to, 1, () => {
    const [i, j] = [b.get(left), b.get(right)];
    const [x, y] = [i, j].map((position) => merge.get("values", position.min(to.minus(1))));
    const isLeft = j.ge(to).or(i.lt(middle).and(x.le(y)));
    b.set(left, isLeft.select(i.plus(1), i));
    b.set(right, isLeft.select(j, j.plus(1)));
    const [pole, source] = [isLeft.select(x, y), isLeft.select(i, j)];
    const [edge] = q.get(isLeft.select(middle.minus(1), middle), source);
    const weight = edge.mul(isLeft.or(coupling.gt(0)).select(one, -1)).mul(Math.SQRT1_2);
    const compare = (): void => {
      const [heldPole, heldWeight, heldSource] = held.get();
      const length = weight.mul(weight).add(heldWeight.mul(heldWeight)).sqrt();
      const [cosine, sine, gap] = [weight.div(length), heldWeight.div(length).neg(), pole.sub(heldPole)];
      const moved = gap.mul(sine).mul(sine);
      const rotate = (): void => {
        retire(heldPole.add(moved), heldSource, source, cosine, sine);
        held.set([pole.sub(moved), length, source]);
      };
      b.if(heldWeight.ne(0).and(gap.mul(cosine).mul(sine).abs().le(tolerance)), rotate, () => {
        keepHeld();
        held.set([pole, weight, source]);
      });
    };
    b.if(weight.mul(coupling).abs().mul(2).gt(tolerance), compare, () => retire(pole, source, source, one, zero));
  });
  keepHeld();
  merge.set(from, { ends: b.get(front) });
}

function solve(merge: Merge, j: Value): void {
  const { b } = merge.k;
  const { problem } = merge;
  const store = ({ origin, shift }: Root): void => merge.set(j, { origins: origin, shifts: shift });
  const pole = merge.get("poles", j);
  b.if(
    j.lt(problem.to),
    () => store(findRoot(b, problem, merge.list("weights"), merge.coupling.abs().mul(2), j)),
    () => store({ origin: pole, shift: pole.like(0) }),
  );
}

function reweigh(merge: Merge, i: Value): void {
  const { b } = merge.k;
  const [weights, { problem }] = [merge.list("weights", "write"), merge];
  b.if(i.lt(problem.to), () =>
    weights.set(i, [exactWeight(b, problem, (j) => merge.root(j), i).copySign(weights.get(i)[0])]),
  );
}

/** Stores eigenvalue j at its rank, and in that column of `mixes` its eigenvector in terms of the halves' own. */
function mix(merge: Merge, mixes: Matrix, j: Value): void {
  const { k, from, to, problem } = merge;
  const { b } = k;
  const eigenvalueOf = ({ origin, shift }: Root): Value => origin.add(shift);
  const root = merge.root(j);
  const value = eigenvalueOf(root);
  const [rank] = foldOver(b, from, to, [from], (i, [count]) => {
    const other = eigenvalueOf(merge.root(i));
    const isAhead = other.lt(value).or(other.eq(value).and(i.lt(j)));
    return [count.plus(isAhead.cast(count.type))];
  });
  merge.set(rank, { values: value });

  const u = mixes.open(k, merge.batch, "write");
  const put = (row: Value, element: Value): void => u.set(row, rank, [element]);
  const component = (i: Value): Value => merge.get("weights", i).div(gapTo(merge.get("poles", i), root));
  b.for(from, to, 1, (row) => put(row, value.like(0)));
  const putComponents = (): void => {
    const [squares] = foldOver(b, from, problem.to, [value.like(0)], (i, [sum]) => {
      const own = component(i);
      put(merge.get("sources", i), own);
      return [own.mad(own, sum)];
    });
    const shrink = value.like(1).div(squares.sqrt());
    b.for(from, to, 1, (row) => put(row, u.get(row, rank)[0].mul(shrink)));
  };
  b.if(j.lt(problem.to), putComponents, () => put(merge.get("sources", j), value.like(1)));
  // From the front, the deflated poles are in the order that undoes their rotations.
  b.for(problem.to, to, 1, (i) => {
    const [first, second] = [merge.get("sources", i), merge.get("partners", i)];
    b.if(first.ne(second), () => {
      const [[x], [y]] = [u.get(first, rank), u.get(second, rank)];
      const [cosine, sine] = [merge.get("cosines", i), merge.get("sines", i)];
      put(first, cosine.mul(x).sub(sine.mul(y)));
      put(second, sine.mul(x).add(cosine.mul(y)));
    });
  });
}

/**
 * Input 0 holds the diagonals and input 1, from its second element on, what lies beside them; the largest is about 1 or
 * more. Fills `values` in rising order, and `result` with as many of the last eigenvectors as it has columns.
 */
export function solveTridiagonal(plan: RoutinePlan, values: Slot, result: Slot): void {
  const { shape, dtype } = values;
  const [batches, length] = shape;
  const temporaries = (names: readonly string[], type: DType): [string, Slot][] =>
    names.map((name) => [name, plan.temporary({ shape, dtype: type })]);
  const lists = Object.fromEntries([
    ...temporaries(REAL_LISTS, dtype),
    ...temporaries(INDEX_LISTS, "int32"),
    ["values", values],
  ]) as Lists;
  const [mixes, ...bases] = range(3).map(() => Matrix.temporary(plan, { shape: [batches, length, length], dtype }));
  const setting = { lists, lanes: plan.traits.schedule === "gpu" ? 1 : lanesFor(plan.traits, [dtype], 1) };
  const phases: [string, Phase][] = [
    ["roots", solve],
    ["weights", reweigh],
    ["mix", (merge, j) => mix(merge, mixes, j)],
  ];

  const leaf = Math.ceil(length / powerOfTwoAbove(length / LEAF));
  const makeLeaves = teamKernel(plan, "eigen_leaves", { length: (leaf * leaf) / 2 }, (k, batch, job, team) => {
    const { b } = k;
    const [side, total] = [k.varying(), k.varying()];
    for (const slot of [...Object.values(lists), mixes.slot]) k.memory(slot, "write");
    const [first, [basis, product]] = [job.times(side), bases.map((each) => each.open(k, batch, "write"))];
    const end = first.plus(side).min(total);
    const eachMerge = (size: Value, body: (merge: Merge, position: Value) => void): void => {
      team.eachSingly(first, end, (position) =>
        body(new Merge(k, batch, setting, [first, end, size], position), position),
      );
      team.sync();
    };
    const eachCell = (size: Value, body: (merge: Merge, row: Value, column: Value) => void): void => {
      const height = end.minus(first);
      team.eachSingly(first.like(0), height.times(size), (cell) => {
        const row = first.plus(cell.rem(height));
        const merge = new Merge(k, batch, setting, [first, end, size], row);
        const column = merge.from.plus(cell.div(height));
        b.if(column.lt(merge.to), () => body(merge, row, column));
      });
      team.sync();
    };
    // Each coupling is cut out of the matrix as a term of rank one, which takes its size from the diagonal on both sides.
    eachMerge(first.like(1), (merge, i) => {
      const read = (input: number, at: Value): Value =>
        k.read(input, [k.index(batch, batches), k.index(at, length)])[0];
      const last = total.minus(1);
      const [before, after] = [i.gt(0).select(read(1, i), 0), i.lt(last).select(read(1, i.plus(1).min(last)), 0)];
      const value = read(0, i).sub(before.abs()).sub(after.abs());
      k.fail(value.isFinite().not(), batch);
      merge.set(i, { values: value.isFinite().select(value, 0), couplings: value.isFinite().select(after, 0) });
      basis.set(i, i, [value.like(1)]);
    });
    const levels = side.minus(1).cast("int32").clz().neg().plus(32);
    b.for(0, levels, 1, (level) => {
      const size = b.int(2).shl(level).cast(k.indexType);
      eachMerge(size, (merge, i) => b.if(i.eq(merge.from), () => deflate(merge, bases[0])));
      for (const [, phase] of phases) eachMerge(size, phase);
      eachCell(size, ({ from, middle, to }, row, column) => {
        const [isUpper, u] = [row.lt(middle), mixes.open(k, batch)];
        const term = (t: Value, sum: Element): Element => multiplyAdd(basis.get(row, t), u.get(t, column), sum);
        product.set(
          row,
          column,
          foldOver(b, isUpper.select(from, middle), isUpper.select(middle, to), [b.constant(partOf(dtype), 0)], term),
        );
      });
      eachCell(size, (_, row, column) => basis.set(row, column, product.get(row, column)));
    });
  });
  makeLeaves(Math.ceil(length / leaf), [leaf, length]);

  const kernel = (name: string, build: Phase, perBlock = false): JobLauncher =>
    teamKernel(plan, `eigen_${name}`, {}, (k, batch, job) => {
      const [size, end] = [k.varying(), k.varying()];
      build(new Merge(k, batch, setting, [job.like(0), end, size], perBlock ? job.times(size) : job), job);
    });
  const deflaters = bases.map((basis) => kernel("deflate", (merge) => deflate(merge, basis), true));
  const others = phases.map(([name, phase]) => kernel(name, phase));
  const multipliers = bases.map((left, turn) =>
    blockMultiplier(plan, { target: bases[1 - turn], left, right: mixes, subtracts: false, unaligned: true }),
  );
  let turn = 0;
  for (let size = 2 * leaf; size < 2 * length; size *= 2, turn = 1 - turn) {
    deflaters[turn](Math.ceil(length / size), [size, length]);
    for (const launch of others) launch(length, [size, length]);
    const unwanted = size >= length ? length - result.shape[2] : 0;
    const multiply = (from: number, to: number, copies: number): void => {
      for (const half of blocksOf([from, to], size / 2))
        multipliers[turn](half, [from + unwanted, to], half, copies, size);
    };
    multiply(0, size, Math.floor(length / size));
    multiply(length - (length % size), length, 1);
  }
  bases[turn].saveTo(plan, result);
}
