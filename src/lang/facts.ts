// What one pass over a function has learnt for the next, such as that a variable holds fractions. The first pass
// assumes the best of everything. Facts only grow, so passes repeat until one learns nothing, and that one counts.
import type { Source } from "./source.js";

/** From narrow to wide. A variable has the widest type of all that it is given. */
export const NUMBER_LAYOUTS = ["bool", "int32", "uint32", "int64", "float"] as const;

export type Layout = (typeof NUMBER_LAYOUTS)[number] | "bigint" | `tuple ${string}`;

export class Facts {
  /** Whether this pass has found that it built on a wrong assumption. */
  revised = false;
  readonly layouts = new Map<string, Layout>();
  /** The outer functions that have been parsed, by their text. */
  readonly sources = new Map<string, Source>();
  readonly #learnt = new Set<string>();

  has(fact: string): boolean {
    return this.#learnt.has(fact);
  }

  learn(fact: string): void {
    this.revised ||= !this.#learnt.has(fact);
    this.#learnt.add(fact);
  }
}
