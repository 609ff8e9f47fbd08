// Frees the arrays that a function made, without waiting for the garbage collector.
import { AsyncLocalStorage } from "node:async_hooks";

interface Freeable {
  dispose(): void;
}

const SMALLEST_COMPACTED = 2 ** 16;

class Scope {
  /** Weak, so that a long loop inside a scope holds no more than it would outside. */
  members: WeakRef<Freeable>[] = [];
  open = true;
  readonly outer: Scope | undefined;
  #compactAt = SMALLEST_COMPACTED;

  constructor(outer: Scope | undefined) {
    this.outer = outer;
  }

  add(member: Freeable): void {
    if (!this.open) this.outer?.add(member);
    else if (this.members.push(new WeakRef(member)) >= this.#compactAt) {
      this.members = this.members.filter((reference) => reference.deref());
      this.#compactAt = Math.max(SMALLEST_COMPACTED, 2 * this.members.length);
    }
  }

  close(result: unknown): void {
    const spared = reachableFrom(result);
    this.open = false;
    if (--openScopes === 0) switchOffSoon();
    for (const reference of this.members) {
      const member = reference.deref();
      if (member && spared.has(member)) this.outer?.add(member);
      else member?.dispose();
    }
    this.members = [];
  }
}

const current = new AsyncLocalStorage<Scope>();
let openScopes = 0;

let switchingOff = false;

/** While the storage is enabled, Node 20 and 22 make every promise of the process slower. */
function switchOffSoon(): void {
  if (switchingOff) return;
  switchingOff = true;
  queueMicrotask(() => {
    switchingOff = false;
    if (openScopes === 0) current.disable();
  });
}

function reachableFrom(result: unknown): Set<unknown> {
  const found = new Set([result]);
  for (const value of found) {
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) continue;
    const children = value instanceof Map || value instanceof Set ? [...value.entries()].flat() : Object.values(value);
    for (const child of children) if (typeof child === "object") found.add(child);
  }
  return found;
}

export function joinScope(member: Freeable): void {
  if (openScopes > 0) current.getStore()?.add(member);
}

/**
 * Runs `fn`, which may be async, and then frees the arrays that it made, except those that it returns, alone or inside
 * arrays, objects, maps and sets. Arrays made by other code in the meantime are not touched.
 *
 * @example const centred = cl.scope(() => x.sub(x.mean()));
 */
export function scope<T>(fn: () => T): T {
  const own = new Scope(current.getStore());
  openScopes++;
  const succeed = <V>(value: V): V => {
    own.close(value);
    return value;
  };
  const fail = (error: unknown): never => {
    own.close(undefined);
    throw error;
  };
  let result: T;
  try {
    result = current.run(own, fn);
  } catch (error) {
    return fail(error);
  }
  return (result instanceof Promise ? result.then(succeed, fail) : succeed(result)) as T;
}
