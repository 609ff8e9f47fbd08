// Frees arrays without waiting for the garbage collector: a public function's temporaries, and the members of a scope.

import { AsyncContext } from "../core/async-context.js";
import { call } from "../core/call.js";

interface Freeable {
  [Symbol.dispose](): void;
}

const SMALLEST_COMPACTED = 2 ** 16;

const kept = new WeakSet<Freeable>();

function reachableFrom(result: unknown): Set<unknown> {
  const found = new Set([result]);
  for (const value of found) {
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) continue;
    const children = value instanceof Map || value instanceof Set ? [...value.entries()].flat() : Object.values(value);
    for (const child of children) if (typeof child === "object") found.add(child);
  }
  return found;
}

class Scope {
  /** Weak, so that a long loop inside a scope holds no more than it would outside. */
  #members: WeakRef<Freeable>[] = [];
  #open = true;
  readonly #outer = scopes.current;
  #compactAt = SMALLEST_COMPACTED;

  add(member: Freeable): void {
    if (!this.#open) this.#outer?.add(member);
    else if (this.#members.push(new WeakRef(member)) >= this.#compactAt) {
      this.#members = this.#members.filter((reference) => reference.deref());
      this.#compactAt = Math.max(SMALLEST_COMPACTED, 2 * this.#members.length);
    }
  }

  close(result: unknown): void {
    const spared = reachableFrom(result);
    this.#open = false;
    for (const reference of this.#members) {
      const member = reference.deref();
      if (!member || kept.has(member)) continue;
      if (spared.has(member)) this.#outer?.add(member);
      else member[Symbol.dispose]();
    }
    this.#members = [];
  }
}

const scopes: AsyncContext<Scope> = new AsyncContext();

/** The arrays that the running public function has made. */
const temporaries: Freeable[] = [];

/** Takes note of a new array. */
export function adopt(member: Freeable): void {
  if (call.entry) temporaries.push(member);
  else if (scopes.inUse) scopes.current?.add(member);
}

/** No scope and no function will free it. */
export const exempt = (member: Freeable): unknown => kept.add(member);

export const temporaryCount = (): number => temporaries.length;

/** Frees the temporaries from `first` on, except those in `result`, which join the caller's scope. */
export function freeTemporaries(first: number, result: unknown): void {
  if (temporaries.length === first + 1 && temporaries[first] === result) {
    adopt(temporaries.pop() as Freeable);
    return;
  }
  // An async function may still need its own.
  const sparesAll = result instanceof Promise;
  const holdsArrays =
    temporaries.length > first && typeof result === "object" && result !== null && !(Symbol.dispose in result);
  const spared = holdsArrays ? reachableFrom(result) : undefined;
  while (temporaries.length > first) {
    const member = temporaries.pop() as Freeable;
    if (member === result || sparesAll || spared?.has(member)) adopt(member);
    else if (!kept.has(member)) member[Symbol.dispose]();
  }
}

export function inScope<T>(fn: () => T): T {
  const scope = new Scope();
  return scopes.run(scope, fn, (result) => scope.close(result));
}
