// What one round of translation has learnt for the next, such as that a variable holds fractions. The first round
// assumes the best of everything. Facts only grow, so rounds repeat until one learns nothing, and its code is kept.
import type { OuterName } from "./outer-names.js";
import type { Source } from "./source.js";

/** From narrow to wide. A variable has the widest type of all that it is given. */
export const NUMBER_LAYOUTS = ["bool", "int32", "uint32", "int64", "float"] as const;

/** How a variable is kept in registers. */
export type Layout = (typeof NUMBER_LAYOUTS)[number] | "bigint" | `tuple ${string}`;

export class Facts {
  /** Whether this round has found that it built on a wrong assumption. */
  revised = false;
  readonly layouts = new Map<string, Layout>();
  /** The outer functions that have been parsed, by their text. */
  readonly sources = new Map<string, Source>();
  readonly outerNames = new Map<string, OuterName>();
  readonly #learnt = new Set<string>();
  #suspected: string[] = [];

  has(fact: string): boolean {
    return this.#learnt.has(fact);
  }

  learn(fact: string): void {
    this.revised ||= !this.#learnt.has(fact);
    this.#learnt.add(fact);
  }

  /** For a fact that makes code slower. It is learnt only if the round's other assumptions were right. */
  suspect(fact: string): void {
    this.#suspected.push(fact);
  }

  endRound(): void {
    if (!this.revised) for (const fact of this.#suspected) this.learn(fact);
    this.#suspected = [];
  }
}
