// Finds dropped arrays in a page, which can't ask for a collection, and learns of one only between turns of its event loop.
import { nextTurn } from "./timers.js";

/** An engine collects once some tens of MiB have been allocated outside its heap. Pages that are never touched cost nothing. */
const BAIT = { bytes: 2 ** 24, most: 64 };
/** For an engine that doesn't take the bait. */
const PATIENCE_MS = 100;

export const collectsOnDemand: boolean = false;

export function collectGarbage(_generation: "young" | "all"): void {}

/** A page isn't told. This is the size of an ordinary one. */
export const heapBytes = (): number => 2 ** 25;

/** Looking at a weak reference keeps its target alive for that turn, so collections are noticed by a finalizer. */
export async function collectIncrementally(): Promise<unknown> {
  const [bait, end] = [[] as ArrayBuffer[], performance.now() + PATIENCE_MS];
  let collected = 0;
  const registry = new FinalizationRegistry(() => collected++);
  // The first two die in young collections. By then the last is old, and only a full one finds it.
  const canaries = [{}, {}, {}];
  for (let dropped = 1; canaries.length > 0; dropped++) {
    registry.register(canaries.pop() as object, undefined);
    while (collected < dropped && performance.now() < end) {
      if (bait.length < BAIT.most) bait.push(new ArrayBuffer(BAIT.bytes));
      await nextTurn();
    }
  }
  return registry;
}

/** Stands for `subject` for as long as anything refers to the claim. */
export class Claim<T> {
  readonly subject: T;

  constructor(subject: T) {
    this.subject = subject;
  }
}

/** The claims that have not been collected. */
export class LiveSet<T> {
  #claims: WeakRef<Claim<T>>[] = [];

  add(claim: Claim<T>): void {
    this.#claims.push(new WeakRef(claim));
  }

  members(): Claim<T>[] | undefined {
    this.#claims = this.#claims.filter((reference) => reference.deref());
    return this.#claims.map((reference) => reference.deref() as Claim<T>);
  }
}
