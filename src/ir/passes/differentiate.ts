// Forward-mode differentiation of a scalar kernel. The new kernel stores derivatives where the old one stored floats.
import { isFloat } from "../../core/dtype.js";
import type { Builder } from "../builder.js";
import { type Kernel, type Memory, type Parameter, type Statement, type Variable, walk } from "../kernel.js";
import { polygamma } from "../maths/polygamma.js";
import type { Value } from "../value.js";
import { Rewriter } from "./rewrite.js";

/** From a tangent, the operands and the result, gives that operand's share of the result's tangent. */
type Share = (t: Value, x: Value, y: Value, z: Value, b: Builder) => Value;

const oneLess = (x: Value): Value => x.neg().add(1);
const bell = (x: Value): Value =>
  x
    .mul(x)
    .neg()
    .maths("exp")
    .mul(2 / Math.sqrt(Math.PI));
const same: Share = (t) => t;
const ifChosen = (t: Value, own: Value, other: Value, z: Value): Value =>
  own.eq(z).select(other.eq(z).select(t.mul(0.5), t), 0);
const extreme: Share[] = [ifChosen, (t, x, y, z) => ifChosen(t, y, x, z)];

const SHARES: Readonly<Record<string, readonly Share[]>> = {
  add: [same, same],
  sub: [same, (t) => t.neg()],
  mul: [(t, _, y) => t.mul(y), (t, x) => t.mul(x)],
  mad: [(t, _, y) => t.mul(y), (t, x) => t.mul(x), same],
  div: [(t, _, y) => t.div(y), (t, _, y, z) => t.mul(z).div(y).neg()],
  fmod: [same, (t, x, y) => t.mul(x.div(y).trunc()).neg()],
  min: extreme,
  max: extreme,
  pow: [
    (t, x, y) => y.eq(0).select(0, t.mul(y).mul(x.maths("pow", y.sub(1)))),
    (t, x, _, z) => t.mul(z).mul(x.eq(0).select(1, x).maths("log")),
  ],
  atan2: [
    (t, x, y) => t.mul(y).div(x.mul(x).add(y.mul(y))),
    (t, x, y) =>
      t
        .mul(x)
        .div(x.mul(x).add(y.mul(y)))
        .neg(),
  ],
  hypot: [(t, x, _, z) => z.eq(0).select(0, t.mul(x.div(z))), (t, _, y, z) => z.eq(0).select(0, t.mul(y.div(z)))],
  cast: [(t, _, __, z) => t.cast(z.type)],
  neg: [(t) => t.neg()],
  abs: [(t, x) => x.lt(0).select(t.neg(), t)],
  sqrt: [(t, _, __, z) => t.div(z.add(z))],
  cbrt: [(t, _, __, z) => t.div(z.mul(z).mul(3))],
  exp: [(t, _, __, z) => t.mul(z)],
  exp2: [(t, _, __, z) => t.mul(z.mul(Math.LN2))],
  expm1: [(t, x) => t.mul(x.maths("exp"))],
  log: [(t, x) => t.div(x)],
  log2: [(t, x) => t.div(x.mul(Math.LN2))],
  log10: [(t, x) => t.div(x.mul(Math.LN10))],
  log1p: [(t, x) => t.div(x.add(1))],
  sin: [(t, x) => t.mul(x.maths("cos"))],
  cos: [(t, x) => t.mul(x.maths("sin")).neg()],
  tan: [(t, _, __, z) => t.mul(z.mul(z).add(1))],
  asin: [(t, x) => t.div(oneLess(x.mul(x)).sqrt())],
  acos: [(t, x) => t.div(oneLess(x.mul(x)).sqrt()).neg()],
  atan: [(t, x) => t.div(x.mul(x).add(1))],
  sinh: [(t, x) => t.mul(x.maths("cosh"))],
  cosh: [(t, x) => t.mul(x.maths("sinh"))],
  tanh: [(t, _, __, z) => t.mul(oneLess(z.mul(z)))],
  asinh: [(t, x) => t.div(x.maths("hypot", 1))],
  acosh: [(t, x) => t.div(x.mul(x).sub(1).sqrt())],
  atanh: [(t, x) => t.div(oneLess(x.mul(x)))],
  erf: [(t, x) => t.mul(bell(x))],
  erfc: [(t, x) => t.mul(bell(x)).neg()],
  tgamma: [(t, x, _, z, b) => t.mul(z).mul(polygamma(b, x, 0))],
  lgamma: [(t, x, _, __, b) => t.mul(polygamma(b, x, 0))],
};

const STEPWISE = ["floor", "ceil", "trunc", "rint"];

/** Floats whose bits are joined into this one: one in `copySign`, and two that are equal or zeros in `Math.min`. */
function joinedIn({ instruction, args: [bits] }: Value): Value[] {
  if (instruction.op !== "bitcast" || bits.instruction.op !== "or") return [];
  return bits.args.flatMap((part) => (part.instruction.op === "bitcast" ? part.args : []));
}

/** The floats, variables and memories that depend on the parameter. */
function activeIn({ body }: Kernel, by: Parameter | undefined): Set<unknown> {
  const active = new Set<unknown>([by]);
  for (let before = 0; before < active.size; ) {
    before = active.size;
    walk(body, (s) => {
      if (s.kind === "set" && active.has(s.value)) active.add(s.variable);
      if (s.kind === "store" && active.has(s.value)) active.add(s.memory);
      if (s.kind !== "value" || !isFloat(s.type) || STEPWISE.includes(s.instruction.op)) return;
      const sources = [...s.args, ...joinedIn(s), ...Object.values(s.instruction)];
      if (sources.some((source) => source !== undefined && active.has(source))) active.add(s);
    });
  }
  return active;
}

class Differentiator extends Rewriter {
  readonly #active: ReadonlySet<unknown>;
  readonly #tangents = new Map<Value, Value>();
  /** Where the tangents of variables and of private arrays are kept. */
  readonly #shadows = new Map<unknown, unknown>();

  constructor(kernel: Kernel, by: Parameter | undefined) {
    super(kernel);
    this.#active = activeIn(kernel, by);
  }

  protected override statement(s: Statement): void {
    if (s.kind === "store" && s.memory.space === "global" && isFloat(s.memory.type)) {
      this.b.store(this.memory(s.memory), this.use(s.index), this.#tangentOf(s.value));
      return;
    }
    super.statement(s);
    if (s.kind === "value" && this.#active.has(s)) this.#tangents.set(s, this.#derive(s));
    else if (s.kind === "set" && this.#active.has(s.variable))
      this.b.set(this.variable(this.#shadowOf(s.variable)), this.#tangentOf(s.value));
    else if (s.kind === "store" && this.#active.has(s.memory))
      this.b.store(this.memory(this.#shadowOf(s.memory)), this.use(s.index), this.#tangentOf(s.value));
  }

  #shadowOf<T extends Variable | Memory>(original: T): T {
    if (!this.#shadows.has(original)) this.#shadows.set(original, { ...original });
    return this.#shadows.get(original) as T;
  }

  #tangentOf(old: Value): Value {
    return this.#tangents.get(old) ?? this.b.constant(old.type, 0);
  }

  #derive(old: Value): Value {
    const { instruction } = old;
    const [z, [x, y]] = [this.use(old), old.args.map((arg) => this.use(arg))];
    if (instruction.op === "parameter") return z.like(1);
    if (instruction.op === "get") return this.b.get(this.variable(this.#shadowOf(instruction.variable)));
    if (instruction.op === "load") return this.b.load(this.memory(this.#shadowOf(instruction.memory)), x);
    if (instruction.op === "select") return x.select(this.#tangentOf(old.args[1]), this.#tangentOf(old.args[2]));
    if (instruction.op === "bitcast") {
      const [first, second] = joinedIn(old).map((part) => this.#tangentOf(part));
      return second ? first.add(second).mul(0.5) : z.signBit().select(first.neg(), first);
    }
    return old.args
      .flatMap((arg, k) =>
        this.#active.has(arg) ? SHARES[instruction.op][k](this.#tangentOf(arg), x, y, z, this.b) : [],
      )
      .reduce((sum, share) => sum.add(share));
  }
}

/** `by` is a scalar parameter. Without it, every derivative is 0. */
export const differentiate = (kernel: Kernel, by: Parameter | undefined): Kernel =>
  new Differentiator(kernel, by).run();
