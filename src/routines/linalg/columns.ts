// A few columns that one team works on for many steps. A GPU's team keeps them in its registers, where a step waits for no
// memory. A CPU leaves them in its cache, and so does a GPU if they are too long.

import { combineAll, combineLanes, identityOf, Total } from "../../codegen/accumulator.js";
import { groupSizeFor, lanesFor } from "../../codegen/launch.js";
import { combineTeam, hasSubgroups } from "../../codegen/team.js";
import { type JobLauncher, type Team, teamKernel } from "../../codegen/team-kernel.js";
import { Register, Scratch } from "../../codegen/variables.js";
import type { Run } from "../../codegen/vector-loops.js";
import { bytesOf, type DType, partOf, partTypesOf } from "../../core/dtype.js";
import { powerOfTwoAbove, powerOfTwoBelow, range } from "../../core/shape.js";
import { localBudget, type Traits } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import { add, type Element, select } from "../../ir/ops/complex.js";
import { arithmetic, type Reducer, type State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import type { Entries } from "./matrix.js";

/** A member of a GPU's team gets `rows` of each column if it can, and at most `mostRows`, and `bytes` of all together. */
const MEMBER = { rows: 4, mostRows: 16, bytes: 256 };
const MEMBERS = { least: 32, most: 512 };
/** Columns this short are left to a single item. */
const SOLO_ROWS = 8;
/** The most columns at once. A CPU's registers hold two vectors of sums for each. */
const WIDTH = { cpu: 4, gpu: 8 };
/** This many members add up a share of the team's sums for each column. */
const LEADERS = 16;
/** The most elements of local memory that all the folds of a kernel take for each member. */
const FOLD_CELLS = { inRegisters: 3, inMemory: 8 };
/** A CPU adds this many vectors plainly, and then those totals with compensation. */
const PLAIN_STEPS = 64;

/** From the first row up to, but not including, the second. */
export type Rows = readonly [Value, Value];

/** One or more rows that a member is at. */
export interface Row extends Run {
  /** Which of the member's registers hold it. */
  readonly slot?: number;
}

export interface Column {
  get(row: Row): Element;
  set(row: Row, element: Element): void;
}

/** All members must make every call. None needs a `sync` around it, but for what `each` stores to memory. */
export interface Columns {
  /** Some rows of a column, which may be a copy. Without `rows`, what it holds is unknown. */
  open(matrix: Entries, column: Value, rows?: Rows): Column;
  /** Stores it where it was opened, if it is a copy and `isWanted`. */
  save(column: Column, matrix: Entries, number: Value, rows: Rows, isWanted?: Value): void;
  /** The one at `place` among neighbours, which is the matrix's column `number`. Changes to it may be lost. */
  pick(neighbours: readonly Column[], place: Value, matrix: Entries, number: Value): Column;
  each(rows: Rows, body: (row: Row) => void): void;
  /** Gives every member the total. */
  fold(reducer: Reducer, rows: Rows, lift: (row: Row) => State): State;
  /** Gives every member the sum for each column. */
  sums(count: number, rows: Rows, terms: (row: Row) => Element[]): Element[];
  /** Gives every member the columns' elements in each of some rows. */
  read(columns: readonly Column[], rows: readonly Value[]): Element[][];
  /** Sets one row of the columns, in reverse order. */
  write(columns: readonly Column[], row: Value, elements: readonly Element[]): void;
}

class InMemory implements Columns {
  readonly #b: Builder;
  readonly #team: Team;
  readonly #dtype: DType;
  readonly #lanes: number;

  constructor(b: Builder, team: Team, dtype: DType, lanes: number) {
    [this.#b, this.#team, this.#dtype, this.#lanes] = [b, team, dtype, lanes];
  }

  open(matrix: Entries, column: Value): Column {
    return { get: (row) => matrix.get(row, column), set: (row, element) => matrix.set(row, column, element) };
  }

  save(): void {}

  pick(_: readonly Column[], __: Value, matrix: Entries, number: Value): Column {
    return this.open(matrix, number);
  }

  each([from, to]: Rows, body: (row: Row) => void): void {
    this.#team.each(from, to, body);
    this.#team.sync();
  }

  fold(reducer: Reducer, [from, to]: Rows, lift: (row: Row) => State): State {
    const total = this.#team.fold(reducer, from, to, lift);
    this.#team.sync();
    return total;
  }

  sums(count: number, rows: Rows, terms: (row: Row) => Element[]): Element[] {
    const [b, lanes, sum] = [this.#b, this.#lanes, arithmetic("sum", this.#dtype)];
    // A GPU's team has one column.
    if (b.groupSize[0] > 1) return [this.fold(sum, rows, (row) => terms(row)[0])];
    const totals = range(count).map(() => new Total(b, sum));
    // One register for each column, since V8 makes all the loads first and would run out of them.
    const half = Math.max(1, lanes / 2);
    const halfOf = (term: Element, first: number): Element =>
      term.map((part) => part.shuffle(range(half).map((lane) => first + lane)));
    const halved = (term: Element): Element => add(halfOf(term, 0), halfOf(term, half));
    const zeros = (length: number): Element => identityOf(b, sum).map((part) => part.splat(length));
    b.for(rows[0], rows[1], PLAIN_STEPS * lanes, (from) => {
      const [vectors, singles] = [half, 1].map((length) => totals.map(() => new Register(b, zeros(length))));
      this.#team.each(from, from.plus(PLAIN_STEPS * lanes).min(rows[1]), (row) => {
        const running = row.lanes ? vectors : singles;
        for (const [c, term] of terms(row).entries())
          running[c].set(add(running[c].get(), row.lanes ? halved(term) : term));
      });
      for (const [c, total] of totals.entries())
        total.add(add(combineLanes(sum, vectors[c].get(), half), singles[c].get()));
    });
    return totals.map(({ state }) => state);
  }

  read(columns: readonly Column[], rows: readonly Value[]): Element[][] {
    const elements = rows.map((first) => columns.map((column) => column.get({ first })));
    this.#team.sync();
    return elements;
  }

  write(columns: readonly Column[], first: Value, elements: readonly Element[]): void {
    this.#team.once(() => {
      for (const c of range(columns.length).reverse()) columns[c].set({ first }, elements[c]);
    });
    this.#team.sync();
  }
}

class InRegisters implements Columns {
  readonly #b: Builder;
  readonly #traits: Traits;
  readonly #dtype: DType;
  /** This member's. Neighbouring members have neighbouring rows. */
  readonly #rows: readonly Row[];
  readonly #stages = new Map<string, Scratch[]>();

  constructor(b: Builder, traits: Traits, dtype: DType, top: Value, slots: number) {
    [this.#b, this.#traits, this.#dtype] = [b, traits, dtype];
    const own = top.plus(b.localId().cast(top.type));
    this.#rows = range(slots).map((slot) => ({ first: own.plus(slot * b.groupSize[0]), slot }));
  }

  get #zero(): Element {
    return identityOf(this.#b, arithmetic("sum", this.#dtype));
  }

  #holding(elementAt: (row: Row) => Element): Column {
    const registers = this.#rows.map((row) => new Register(this.#b, elementAt(row)));
    return {
      get: ({ slot = 0 }) => registers[slot].get(),
      set: ({ slot = 0 }, element) => registers[slot].set(element),
    };
  }

  open(matrix: Entries, number: Value, rows?: Rows): Column {
    const column = this.#holding(() => this.#zero);
    if (rows) this.each(rows, (row) => column.set(row, matrix.get(row, number)));
    return column;
  }

  save(column: Column, matrix: Entries, number: Value, rows: Rows, isWanted?: Value): void {
    const store = (): void => this.each(rows, (row) => matrix.set(row, number, column.get(row)));
    if (isWanted) this.#b.if(isWanted, store);
    else store();
  }

  pick(neighbours: readonly Column[], place: Value): Column {
    return this.#holding((row) =>
      neighbours.map((column) => column.get(row)).reduce((chosen, element, c) => select(place.eq(c), element, chosen)),
    );
  }

  each([from, to]: Rows, body: (row: Row) => void): void {
    for (const row of this.#rows) this.#b.if(row.first.ge(from).and(row.first.lt(to)), () => body(row));
  }

  fold(reducer: Reducer, rows: Rows, lift: (row: Row) => State): State {
    const b = this.#b;
    const own = new Register(b, identityOf(b, reducer));
    this.each(rows, (row) => own.set((reducer.append ?? reducer.combine)(own.get(), lift(row))));
    if (!hasSubgroups(this.#traits)) return this.#combine(reducer, [own.get()])[0];
    const total = combineTeam(b, this.#traits, reducer, own.get(), b.groupSize[0]);
    b.barrier();
    return total;
  }

  sums(count: number, rows: Rows, terms: (row: Row) => Element[]): Element[] {
    const own = range(count).map(() => new Register(this.#b, this.#zero));
    this.each(rows, (row) => {
      for (const [c, term] of terms(row).entries()) own[c].set(add(own[c].get(), term));
    });
    return this.#combine(
      arithmetic("sum", this.#dtype),
      own.map((register) => register.get()),
    );
  }

  /** Through local memory, since shuffles would have every member combine every column. Like calls share that memory. */
  #combine(reducer: Reducer, own: readonly State[]): State[] {
    const b = this.#b;
    const [member, size, count] = [b.localId(), b.groupSize[0], own.length];
    const leaders = Math.min(LEADERS, size / count);
    const key = `${reducer.types} ${count}`;
    const stages =
      this.#stages.get(key) ?? [size, leaders, 1].map((each) => new Scratch(b, "local", reducer.types, count * each));
    this.#stages.set(key, stages);
    const [all, shares, totals] = stages;
    const gather = (from: Scratch, first: Value, length: number, stride: number): State =>
      combineAll(
        reducer,
        range(length).map((turn) => from.load(first.plus(turn * stride))),
      );
    for (const [c, state] of own.entries()) all.store(member.plus(c * size), state);
    b.barrier();
    const first = member
      .shr(Math.log2(leaders))
      .times(size)
      .plus(member.and(leaders - 1));
    b.if(member.lt(count * leaders), () => shares.store(member, gather(all, first, size / leaders, leaders)));
    b.barrier();
    b.if(member.lt(count), () => totals.store(member, gather(shares, member.times(leaders), leaders, 1)));
    b.barrier();
    return range(count).map((c) => totals.load(c));
  }

  read(columns: readonly Column[], rows: readonly Value[]): Element[][] {
    const b = this.#b;
    const shared = rows.map(() => new Scratch(b, "local", partTypesOf(this.#dtype), columns.length));
    for (const [k, position] of rows.entries()) {
      this.#at(position, (row) => {
        for (const [c, column] of columns.entries()) shared[k].store(c, column.get(row));
      });
    }
    b.barrier();
    const elements = shared.map((memory) => columns.map((_, c) => memory.load(c)));
    b.barrier();
    return elements;
  }

  write(columns: readonly Column[], position: Value, elements: readonly Element[]): void {
    this.#at(position, (row) => {
      for (const [c, column] of columns.entries()) column.set(row, elements[c]);
    });
  }

  #at(position: Value, body: (row: Row) => void): void {
    for (const row of this.#rows) this.#b.if(row.first.eq(position), () => body(row));
  }
}

export const isEmulated = (traits: Traits, dtype: DType): boolean => partOf(dtype) === "float64" && !traits.float64;

/** How a team holds columns. */
export interface Holding {
  readonly dtype: DType;
  /** How many it works on at once. */
  readonly width: number;
  readonly members: number;
  /** How many rows each member has, if they are in registers. A power of two, so that similar lengths share a kernel. */
  readonly slots?: number;
}

/** For `wanted` columns of `length` rows, with so many `others` held beside them. */
export function holdingFor(traits: Traits, dtype: DType, length: number, wanted: number, others = 0): Holding {
  const most = Math.min(WIDTH[traits.schedule], powerOfTwoAbove(wanted));
  if (traits.schedule === "cpu") return { dtype, width: most, members: 1 };
  if (length <= SOLO_ROWS) return { dtype, width: 1, members: 1 };
  const even = groupSizeFor(traits, Math.max(MEMBERS.least, powerOfTwoAbove(length / MEMBER.rows)));
  const members = Math.min(even, MEMBERS.most);
  const slots = powerOfTwoAbove(length / members);
  const inRegisters = MEMBER.bytes / bytesOf(dtype) / slots - others;
  const localCells = localBudget(traits.localMemoryBytes) / bytesOf(dtype);
  const inLocal = localCells / (members + 2 * LEADERS) - FOLD_CELLS.inRegisters;
  const width = Math.min(most, inRegisters, inLocal, members);
  // Emulated arithmetic takes too long to build, if it is written out for each register.
  if (slots <= MEMBER.mostRows && width >= 1 && !isEmulated(traits, dtype))
    return { dtype, width: powerOfTwoBelow(width), members, slots };
  const shuffles = hasSubgroups(traits) && !isEmulated(traits, dtype);
  return {
    dtype,
    width: 1,
    members: shuffles ? even : Math.min(even, powerOfTwoBelow(localCells / FOLD_CELLS.inMemory)),
  };
}

/** A `teamKernel` whose team can hold columns, from the row `top` down. */
export function columnKernel(
  plan: RoutinePlan,
  name: string,
  { dtype, members, slots }: Holding,
  build: (k: RoutineKernel, batch: Value, job: Value, team: Team, columnsFrom: (top: Value) => Columns) => void,
): JobLauncher {
  const { traits } = plan;
  const options = { members, vectorsOf: dtype };
  return teamKernel(plan, name, options, (k, batch, job, team) =>
    build(k, batch, job, team, (top) =>
      slots
        ? new InRegisters(k.b, traits, dtype, top, slots)
        : new InMemory(k.b, team, dtype, traits.schedule === "gpu" ? 1 : lanesFor(traits, [dtype])),
    ),
  );
}
