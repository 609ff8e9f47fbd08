// Index arithmetic, kept as sums of atoms whose ranges are known. With those, most of the divisions and remainders
// that reshapes bring in fold away, and a schedule can see which accesses are contiguous.
import { gcd, type Shape, stridesOf } from "../core/shape.js";

interface AtomFacts {
  readonly key: string;
  readonly min: number;
  readonly max: number;
  /** Terms are sorted by this, so that those of outer loops are summed first and can leave the inner loop. */
  readonly order: number;
}

export interface IndexVariable extends AtomFacts {
  readonly kind: "variable";
}

/** Division rounds down, and its operand is never negative. */
export type Atom =
  | IndexVariable
  | (AtomFacts & { readonly kind: "div" | "mod"; readonly of: Index; readonly by: number })
  | (AtomFacts & { readonly kind: "clamp"; readonly of: Index; readonly low: number; readonly high: number });

export interface Term {
  readonly atom: Atom;
  readonly factor: number;
}

/** A position in an array: one index for each axis. */
export type Coords = readonly Index[];

/** The condition `low <= index <= high`. */
export interface Bound {
  readonly index: Index;
  readonly low: number;
  readonly high: number;
}

let variables = 0;

/** A new unknown from `min` to `max`. One that is `fixed` for a whole launch sorts ahead of the loops' own. */
export function newVariable(min: number, max: number, fixed = false): IndexVariable {
  const id = ++variables;
  // Keys of one length sort as their ids do, so that equal graphs give equal kernels.
  return { kind: "variable", key: `v${id.toString(36).padStart(9, "0")}`, min, max, order: fixed ? 0 : id };
}

export class Index {
  readonly terms: readonly Term[];
  readonly constant: number;
  readonly min: number;
  readonly max: number;
  #key: string | undefined;

  private constructor(terms: readonly Term[], constant: number) {
    this.terms = terms;
    this.constant = constant;
    this.min = this.max = constant;
    for (const { atom, factor } of terms) {
      this.min += factor * (factor > 0 ? atom.min : atom.max);
      this.max += factor * (factor > 0 ? atom.max : atom.min);
    }
  }

  static of(value: number | Atom): Index {
    if (typeof value === "number") return new Index([], value);
    return value.min === value.max ? new Index([], value.min) : new Index([{ atom: value, factor: 1 }], 0);
  }

  /** Equal for indices that are written alike. */
  get key(): string {
    this.#key ??= `${this.terms.map(({ atom, factor }) => `${factor}*${atom.key}+`).join("")}${this.constant}`;
    return this.#key;
  }

  plus(other: Index | number): Index {
    if (typeof other === "number") return other === 0 ? this : new Index(this.terms, this.constant + other);
    if (this.terms.length === 0) return other.plus(this.constant);
    const terms = [...this.terms];
    for (const term of other.terms) {
      const position = terms.findIndex(({ atom }) => atom.key === term.atom.key);
      if (position < 0) terms.push(term);
      else terms[position] = { atom: term.atom, factor: terms[position].factor + term.factor };
    }
    terms.sort((a, b) => a.atom.order - b.atom.order || (a.atom.key < b.atom.key ? -1 : 1));
    return new Index(
      terms.filter(({ factor }) => factor !== 0),
      this.constant + other.constant,
    );
  }

  minus(other: Index | number): Index {
    return this.plus(typeof other === "number" ? -other : other.times(-1));
  }

  times(scale: number): Index {
    if (scale === 1) return this;
    const terms = scale === 0 ? [] : this.terms.map(({ atom, factor }) => ({ atom, factor: factor * scale }));
    return new Index(terms, this.constant * scale + 0);
  }

  /** Rounds down. `by` is positive. */
  div(by: number): Index {
    const { whole, rest } = this.#split(by);
    if (rest.max < by) return whole;
    const digits = rest.#digits(by);
    if (digits) return whole.plus(digits.high.div(by / digits.base));
    const inner = rest.#soleAtom();
    if (inner?.kind === "div") return whole.plus(inner.of.plus(rest.constant * inner.by).div(inner.by * by));
    if (inner?.kind === "mod" && inner.by % by === 0 && rest.constant === 0) {
      return whole.plus(inner.of.div(by).mod(inner.by / by));
    }
    const [min, max] = [Math.floor(rest.min / by), Math.floor(rest.max / by)];
    return whole.plus(Index.of({ kind: "div", of: rest, by, min, max, ...rest.#facts(`/${by}`) }));
  }

  /** From 0 to `by - 1`, also for a negative index. */
  mod(by: number): Index {
    const { rest } = this.#split(by);
    if (rest.max < by) return rest;
    const digits = rest.#digits(by);
    if (digits)
      return digits.high
        .mod(by / digits.base)
        .times(digits.base)
        .plus(digits.low);
    const inner = rest.#soleAtom();
    if (inner?.kind === "mod" && inner.by % by === 0) return inner.of.plus(rest.constant).mod(by);
    return Index.of({ kind: "mod", of: rest, by, min: 0, max: by - 1, ...rest.#facts(`%${by}`) });
  }

  clamp(low: number, high: number): Index {
    if (this.min >= low && this.max <= high) return this;
    const [min, max] = [this.min, this.max].map((end) => Math.min(Math.max(end, low), high));
    return Index.of({ kind: "clamp", of: this, low: min, high: max, min, max, ...this.#facts(`[${min},${max}]`) });
  }

  /** This index with some variables replaced, simplified again. */
  substitute(values: ReadonlyMap<IndexVariable, Index>): Index {
    const replace = (atom: Atom): Index => {
      if (atom.kind === "variable") return values.get(atom) ?? Index.of(atom);
      const of = atom.of.substitute(values);
      return atom.kind === "clamp" ? of.clamp(atom.low, atom.high) : of[atom.kind](atom.by);
    };
    return this.terms.reduce((sum, { atom, factor }) => sum.plus(replace(atom).times(factor)), Index.of(this.constant));
  }

  /** Adds the variables that this index depends on to `found`. */
  variables(found = new Set<IndexVariable>()): Set<IndexVariable> {
    for (const { atom } of this.terms) {
      if (atom.kind === "variable") found.add(atom);
      else atom.of.variables(found);
    }
    return found;
  }

  /** How far the index moves, most of the time, when `variable` grows by one. */
  stride(variable: IndexVariable): number {
    return this.terms.reduce((stride, { atom, factor }) => {
      if (atom.kind === "variable") return atom === variable ? stride + factor : stride;
      return stride + factor * Math.trunc(atom.of.stride(variable) / (atom.kind === "div" ? atom.by : 1));
    }, 0);
  }

  /** Joins quotients and remainders that are parts of one number, as after a reshape and back. */
  rejoin(): Index {
    const factorOf = (key: string): number => this.terms.find(({ atom }) => atom.key === key)?.factor ?? 0;
    for (const { atom, factor } of this.terms) {
      if (atom.kind !== "mod") continue;
      const quotient = atom.of.div(atom.by);
      const joined = (upper: Index, whole: Index): Index =>
        this.minus(upper.times(atom.by).plus(Index.of(atom)).minus(whole).times(factor)).rejoin();
      if (quotient.terms.every((term) => factorOf(term.atom.key) === term.factor * factor * atom.by)) {
        return joined(quotient, atom.of);
      }
      for (const { atom: upper, factor: upperFactor } of this.terms) {
        if (upper.kind === "mod" && upperFactor === factor * atom.by && upper.of.key === quotient.key) {
          return joined(Index.of(upper), atom.of.mod(atom.by * upper.by));
        }
      }
    }
    return this;
  }

  #facts(suffix: string): Pick<AtomFacts, "key" | "order"> {
    return { key: `(${this.key})${suffix}`, order: Math.max(0, ...this.terms.map(({ atom }) => atom.order)) };
  }

  #soleAtom(): Atom | undefined {
    return this.terms.length === 1 && this.terms[0].factor === 1 ? this.terms[0].atom : undefined;
  }

  /** `this = whole * by + rest`, with the least value of `rest` from 0 to `by - 1`. */
  #split(by: number): { whole: Index; rest: Index } {
    const multiples = this.terms.filter(({ factor }) => factor % by === 0);
    const others = new Index(
      this.terms.filter(({ factor }) => factor % by !== 0),
      this.constant,
    );
    const carry = Math.floor(others.min / by);
    const whole = new Index(
      multiples.map(({ atom, factor }) => ({ atom, factor: factor / by })),
      carry + 0,
    );
    return { whole, rest: others.plus(-carry * by) };
  }

  /** `this = high * base + low`, with `0 <= low < base`, for some `base` that divides `by`. */
  #digits(by: number): { high: Index; low: Index; base: number } | undefined {
    for (const { factor } of this.terms) {
      const base = gcd(by, factor);
      if (base === 1) continue;
      const { whole, rest } = this.#split(base);
      if (rest.max < base) return { high: whole, low: rest, base };
    }
    return undefined;
  }
}

export const ZERO = Index.of(0);

export const keyOf = (at: Coords): string => at.map((index) => index.key).join();

/** The row-major position of `at` in an array of `shape`. */
export function flatten(at: Coords, shape: Shape): Index {
  const strides = stridesOf(shape);
  return at.reduce((sum, index, axis) => sum.plus(index.times(strides[axis])), ZERO).rejoin();
}

/** The coordinates of a row-major position. */
export function unflatten(position: Index, shape: Shape): Coords {
  const first = shape.findIndex((length) => length > 1);
  return stridesOf(shape).map((stride, axis) => {
    if (shape[axis] === 1) return ZERO;
    return axis === first ? position.div(stride) : position.div(stride).mod(shape[axis]);
  });
}

/** Where an operand of `shape` is read for the result's element `at`. */
export function broadcastCoords(at: Coords, shape: Shape): Coords {
  return shape.map((length, axis) => (length === 1 ? ZERO : at[axis + at.length - shape.length]));
}
