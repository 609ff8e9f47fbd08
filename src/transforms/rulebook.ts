// Finds an operation's rules. Some rules run transforms, so the public functions hand the table over on first use.
import type { Applicable } from "../array/transforming.js";
import type { Entry, Rules } from "./rule.js";

let book: Map<Applicable["key"], Rules<never>> | undefined;

export function useRules(entries: () => readonly Entry[]): void {
  book ??= new Map(entries());
}

export const rulesOf = ({ key }: Applicable): Rules => (book?.get(key) ?? {}) as Rules;

export const nameOf = ({ key }: Applicable): string => (typeof key === "string" ? key : key.name);
