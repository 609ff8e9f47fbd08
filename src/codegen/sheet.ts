// A small matrix that one team works on in place, with the loops that share the work out. The team is a work-group or a
// single item. No element's arithmetic depends on which, so code written for a sheet gives the same bits everywhere.

import { range } from "../core/shape.js";
import type { Builder } from "../ir/builder.js";
import type { Element } from "../ir/ops/complex.js";
import { type Operand, Value } from "../ir/value.js";
import { Register } from "./variables.js";
import { inRuns, type Run } from "./vector-loops.js";

/** All positions and sizes are int32. */
export interface SheetSetting {
  readonly b: Builder;
  /** The distance between two rows. */
  readonly width: Value;
  /** Whether the team is the whole group. */
  readonly isShared: boolean;
  /** For a single item's loops along rows. */
  readonly lanes: number;
  /** Whether loops with known bounds are written out, which keeps the sheet in registers. */
  readonly unrolls: boolean;
  load(at: Value, lanes: number): Element;
  store(at: Value, element: Element, lanes: number): void;
  fail(condition: Value): void;
}

/** From the first up to, but not including, the second. */
type Bounds = readonly [Operand, Operand];

type Cell = readonly [row: Operand, column: Operand | Run];

export class Sheet {
  readonly b: Builder;
  readonly width: Value;
  readonly #setting: SheetSetting;
  readonly #size: number;
  readonly #member: Value;

  constructor(setting: SheetSetting) {
    const { b, isShared } = setting;
    [this.b, this.width, this.#setting] = [b, setting.width, setting];
    this.#size = isShared ? b.groupSize[0] : 1;
    this.#member = isShared ? b.localId() : b.int(0);
  }

  get(row: Operand, column: Operand | Run): Element {
    return this.#setting.load(...this.#place(row, column));
  }

  set(row: Operand, column: Operand | Run, element: Element): void {
    const [at, lanes] = this.#place(row, column);
    const spread = element.map((part) => part.splat(lanes));
    this.#setting.store(at, spread, lanes);
  }

  update(row: Operand, column: Operand | Run, change: (element: Element) => Element): void {
    this.set(row, column, change(this.get(row, column)));
  }

  swap(first: Cell, second: Cell): void {
    const [x, y] = [this.get(...first), this.get(...second)];
    this.set(...first, y);
    this.set(...second, x);
  }

  /** Every member takes every turn. */
  loop(bounds: Bounds, body: (position: Value) => void): void {
    const [from, to] = bounds.map((bound) => this.#int(bound));
    if (!this.#setting.unrolls || from.known === undefined || to.known === undefined) this.b.for(from, to, 1, body);
    else for (const turn of range(Math.max(0, Number(to.known) - Number(from.known)))) body(from.plus(turn));
  }

  fold(bounds: Bounds, initial: Element, next: (position: Value, running: Element) => Element): Element {
    const running = new Register(this.b, initial);
    this.loop(bounds, (position) => running.set(next(position, running.get())));
    return running.get();
  }

  /** Calls `body` with `position` if that lies within the bounds. Registers can be picked only by constants. */
  at(position: Value, bounds: Bounds, body: (position: Value) => void): void {
    if (this.#setting.unrolls) this.loop(bounds, (each) => this.b.if(position.eq(each), () => body(each)));
    else this.b.if(position.ge(bounds[0]).and(position.lt(bounds[1])), () => body(position));
  }

  /** The members share out the positions. */
  each(bounds: Bounds, body: (position: Value) => void): void {
    if (this.#size === 1) this.loop(bounds, body);
    else this.b.for(this.#member.plus(bounds[0]), bounds[1], this.#size, body);
  }

  /** The same for columns, which a single item takes in vectors. */
  eachRun([from, to]: Bounds, body: (run: Run) => void): void {
    const { lanes } = this.#setting;
    if (lanes > 1) inRuns(this.b, this.#int(from), this.#int(to), lanes, body);
    else this.each([from, to], (first) => body({ first }));
  }

  /** The members share out a rectangle. `ofRow` does what a row's elements have in common, and gives the rest. */
  eachCell(rows: Bounds, columns: Bounds, ofRow: (row: Value) => (run: Run) => void): void {
    if (this.#size === 1) {
      this.loop(rows, (row) => this.eachRun(columns, ofRow(row)));
      return;
    }
    const [height, width] = [rows, columns].map(([from, to]) => this.#int(to).minus(from));
    this.each([0, height.times(width)], (cell) => {
      const row = cell.cast("uint32").div(width.cast("uint32")).cast("int32");
      ofRow(row.plus(rows[0]))({ first: cell.minus(row.times(width)).plus(columns[0]) });
    });
  }

  once(body: () => void): void {
    this.b.if(this.#member.eq(0), body);
  }

  /** Waits for the other members, and for their stores. */
  sync(): void {
    if (this.#size > 1) this.b.barrier();
  }

  /** Reports the job's error if `condition`, which all members agree on, holds. */
  fail(condition: Value): void {
    this.#setting.fail(condition.and(this.#member.eq(0)));
  }

  #int(x: Operand): Value {
    return x instanceof Value ? x : this.b.int(Number(x));
  }

  #place(row: Operand, column: Operand | Run): [at: Value, lanes: number] {
    const { first, lanes } =
      typeof column === "object" && "first" in column ? column : { first: column, lanes: undefined };
    return [this.#int(row).times(this.width).plus(first), lanes?.count ?? 1];
  }
}
