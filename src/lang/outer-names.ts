// Decides what a name from outside a function means. `uses` gives values by their spelling, but a closure from a
// factory or another module may have its own variable of that spelling, so the function's own scopes have the last word.
import type { Call, Read } from "./call.js";
import type { AnyFunction } from "./source.js";
import type { Candidates } from "./uses.js";

interface ClosureScope {
  readonly description: string;
  readonly object: Readonly<Record<string, unknown>>;
}

/** Gives a function's scopes, from the innermost to the global one, or undefined on a host that can't. */
export type ScopeReader = (fn: AnyFunction) => readonly ClosureScope[] | undefined;

export interface Lookups {
  readonly readScopes: ScopeReader;
  /** The name of one of clarray's own functions. */
  readonly libraryName: (value: unknown) => string | undefined;
}

/** The function from outside that some code belongs to: the kernel's own, or a helper. */
export interface Owner {
  readonly key: string;
  readonly read: Read<AnyFunction>;
  /** Scopes don't show `this`. It is taken for that of `uses` in a local arrow function, and in a method of `this`. */
  readonly sharesThis: boolean;
}

export const MAIN_FUNCTION: Owner = { key: "the function", read: ({ fn }) => fn, sharesThis: true };

/** A position in `uses`, a property of `globalThis`, a function of clarray's, or a variable that `uses` doesn't give. */
export type Meaning = number | "global" | `cl.${string}` | "unlisted";

/** What was found out about one closure. */
interface Finding {
  readonly meaning: Meaning;
  /** Whether it still holds for this launch. */
  readonly holds: Read<boolean>;
  /** Whether the function and `uses` seem to see the very same variable. */
  readonly isShared: boolean;
}

/**
 * Reading scopes takes some 0.2 ms, and a function written in a loop is a new closure at each iteration. After this
 * many in a row that share the variable with their `uses`, the next ones that `continues` allows are taken to as well.
 */
const MAX_INSPECTIONS = 32;

/** By a launch's captured values, so that a function is inspected once for all its names. */
const inspected = new WeakMap<object, Map<AnyFunction, ReturnType<ScopeReader>>>();

/** Scopes are copies, with no identity. Two that have the same name and variables are taken for one. */
function isSameScope(a: ClosureScope, b: ClosureScope | undefined): boolean {
  if (a.description !== b?.description) return false;
  const names = Object.keys({ ...a.object, ...b.object });
  return names.every((name) => Object.is(a.object[name], b.object[name]));
}

/** Closures in a row for which a name has had one meaning. */
interface Streak {
  readonly meaning: Meaning;
  readonly length: number;
  /** The latest function and its `uses`. Weak, since a closure keeps its variables alive. */
  readonly pair: WeakMap<AnyFunction, AnyFunction | undefined>;
}

/** Functions written as the properties of a literal get their names. Those of one literal see the same variables. */
const isWrittenInPlace = ({ fn, uses }: Call): boolean => fn.name === "fn" && uses?.name === "uses";

const always = (): boolean => true;
const never = (): boolean => false;

/** One name in one function, across launches. */
export class OuterName {
  /** False once a meaning has gone by spelling alone. */
  isVerified = true;
  readonly #lookups: Lookups;
  readonly #owner: Owner;
  readonly #path: readonly string[];
  readonly #candidates: Candidates;
  readonly #findings = new WeakMap<AnyFunction, Finding>();
  #streak: Streak | undefined;

  constructor(lookups: Lookups, owner: Owner, path: readonly string[], candidates: Candidates) {
    this.#lookups = lookups;
    this.#owner = owner;
    this.#path = path;
    this.#candidates = candidates;
  }

  meaningIn(call: Call): Meaning {
    const streak = this.#streak;
    if (streak && streak.length >= MAX_INSPECTIONS && this.#continues(streak, call)) return streak.meaning;
    const fn = this.#owner.read(call);
    const known = this.#findings.get(fn);
    if (known?.holds(call)) return known.meaning;
    const { meaning, isShared } = this.#findings.set(fn, this.#find(fn, call)).get(fn) as Finding;
    const length = streak?.meaning === meaning ? streak.length + 1 : 1;
    this.#streak = isShared ? { meaning, length, pair: new WeakMap([[fn, call.uses]]) } : undefined;
    return meaning;
  }

  /** The same text is not enough for a listed name: either function may have come from somewhere else. */
  #continues({ meaning, pair }: Streak, call: Call): boolean {
    if (typeof meaning === "string" || (this.#owner === MAIN_FUNCTION && isWrittenInPlace(call))) return true;
    return call.uses !== undefined && pair.get(this.#owner.read(call)) === call.uses;
  }

  #scopesOf(fn: AnyFunction, { captured }: Call): ReturnType<ScopeReader> {
    const known = inspected.get(captured) ?? new Map();
    inspected.set(captured, known);
    if (!known.has(fn)) known.set(fn, this.#lookups.readScopes(fn));
    return known.get(fn);
  }

  #find(fn: AnyFunction, call: Call): Finding {
    const [root] = this.#path;
    const { exact, similar, inlined } = this.#candidates;
    if (root === "this" && !this.#owner.sharesThis) return { meaning: "unlisted", holds: never, isShared: false };
    const scopes = root === "this" ? undefined : this.#scopesOf(fn, call);
    if (!scopes) {
      this.isVerified = false;
      const bySpelling = exact[0] ?? (similar.length === 1 ? similar[0] : similar.length > 1 ? "unlisted" : "global");
      return { meaning: bySpelling, holds: always, isShared: true };
    }
    const homeIn = (all: readonly ClosureScope[] = []): number =>
      all.slice(0, -1).findIndex(({ object }) => root in object);
    const depth = homeIn(scopes);
    const theirs = exact.length > 0 && call.uses ? this.#scopesOf(call.uses, call) : undefined;
    const isGlobal = depth < 0;
    if (theirs && (isGlobal ? homeIn(theirs) < 0 : isSameScope(scopes[depth], theirs[homeIn(theirs)]))) {
      return { meaning: exact[0], holds: whileUnchanged(exact[0], call.captured[exact[0]]), isShared: true };
    }
    const seen = this.#path.reduce<unknown>((owner, key) => Object(owner)[key], scopes.at(depth)?.object);
    const position = [...exact, ...similar, ...(isGlobal ? [] : inlined)].find((at) =>
      Object.is(call.captured[at], seen),
    );
    const library = position === undefined && this.#lookups.libraryName(seen);
    if (library) {
      // Under another name, it may be in a variable that changes.
      const isFixed = library === this.#path.at(-1);
      return { meaning: `cl.${library}`, holds: isFixed ? always : never, isShared: isFixed };
    }
    if (position === undefined) {
      // A bundler may keep its own reference to a global.
      const isBuiltIn = isGlobal || seen === Object(globalThis)[root];
      return { meaning: isBuiltIn ? "global" : "unlisted", holds: isBuiltIn ? always : never, isShared: isBuiltIn };
    }
    // A module's export changes along with the import in `uses`. A factory's variable may change unseen.
    const isTopLevel = isGlobal || depth >= scopes.length - 2 || scopes[depth].description === "Module";
    return { meaning: position, holds: isTopLevel ? whileUnchanged(position, seen) : never, isShared: false };
  }
}

/** Apart from `#find`, so that a finding keeps no scope and no launch's arrays alive. */
const whileUnchanged =
  (position: number, value: unknown): Read<boolean> =>
  ({ captured }) =>
    Object.is(captured[position], value);
