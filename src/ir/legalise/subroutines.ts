// A long formula is built once, as a subroutine, and called where it is needed. Every later pass rewrites that too.
import { range } from "../../core/shape.js";
import { Builder } from "../builder.js";
import { type Kernel, walk } from "../kernel.js";
import type { Pass } from "../passes/pipeline.js";
import { Rewriter } from "../passes/rewrite.js";
import type { Value } from "../value.js";

/** Takes scalars, and gives one of 32 or 64 bits. */
export type Formula = (b: Builder, ...args: Value[]) => Value;

const subroutines = new Map<string, Kernel>();

/** The name and the types of the arguments must tell a formula from all others. */
export function subroutineFor(name: string, formula: Formula, args: readonly Value[]): Kernel {
  const key = [name, ...new Set(args.map(({ type }) => type))].join("_");
  if (!subroutines.has(key)) {
    const b = new Builder(key);
    const result = formula(b, ...args.map(({ type }) => b.scalar(type)));
    b.store(b.buffer(result.type, "write"), 0, result);
    subroutines.set(key, b.finish());
  }
  return subroutines.get(key) as Kernel;
}

/** Applies a formula to each lane. */
export function call(b: Builder, name: string, formula: Formula, args: readonly Value[]): Value {
  const subroutine = subroutineFor(name, formula, args);
  const { type } = subroutine.parameters[args.length];
  const inLane = (lane: number): Value[] => args.map((arg) => arg.lane(lane));
  return b.pack(range(args[0].lanes).map((lane) => b.emit({ op: "call", subroutine }, type, 1, inLane(lane))));
}

/** All that the kernels call, each after those that it calls itself. */
export function subroutinesOf(kernels: readonly Kernel[], found = new Map<string, Kernel>()): Kernel[] {
  for (const { body } of kernels)
    walk(body, (s) => {
      if (s.kind !== "value" || s.instruction.op !== "call" || found.has(s.instruction.subroutine.name)) return;
      subroutinesOf([s.instruction.subroutine], found);
      found.set(s.instruction.subroutine.name, s.instruction.subroutine);
    });
  return [...found.values()];
}

type LegaliserClass = new (kernel: Kernel) => Legaliser;

const rewritten = new Map<LegaliserClass, WeakMap<Kernel, Kernel>>();

/** A pass that also rewrites the subroutines that it finds, each only once. It leaves those that it adds to later passes. */
export class Legaliser extends Rewriter {
  protected subroutine(old: Kernel): Kernel {
    const Class = this.constructor as LegaliserClass;
    const known = rewritten.get(Class) ?? new WeakMap();
    const subroutine = known.get(old) ?? new Class(old).run();
    rewritten.set(Class, known.set(old, subroutine));
    return subroutine;
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    const { instruction } = old;
    if (instruction.op !== "call") return super.value(old, args);
    const subroutine = this.subroutine(instruction.subroutine);
    return this.b.emit({ op: "call", subroutine }, this.typeOf(old.type), old.lanes, args);
  }
}

export const passOf =
  (Class: LegaliserClass): Pass =>
  (kernel) =>
    new Class(kernel).run();
