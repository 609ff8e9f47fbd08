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

/** What is known of a claim without holding it. Looking at a weak reference instead would keep it from a running collection. */
class Trace<T> {
  readonly subject: T;
  readonly trace: Trace<T> = this;
  isCollected = false;

  constructor(subject: T) {
    this.subject = subject;
  }
}

const finalizers = new FinalizationRegistry<Trace<unknown>>((trace) => {
  trace.isCollected = true;
});

/** Stands for `subject` for as long as anything refers to the claim. */
export class Claim<T> {
  readonly subject: T;
  readonly trace: Trace<T>;

  constructor(subject: T) {
    this.subject = subject;
    this.trace = new Trace(subject);
    finalizers.register(this, this.trace);
  }
}

/** The claims that have not been collected. It gives their traces, which can be added to another set as they can. */
export class LiveSet<T> {
  #traces: Trace<T>[] = [];

  add({ trace }: Claim<T>): void {
    this.#traces.push(trace);
  }

  members(): Claim<T>[] | undefined {
    this.#traces = this.#traces.filter(({ isCollected }) => !isCollected);
    return this.#traces;
  }
}

export async function collectIncrementally(): Promise<void> {
  const [bait, end] = [[] as ArrayBuffer[], performance.now() + PATIENCE_MS];
  // The first two die in young collections. By then the last is old, and only a full one finds it.
  const canaries = [0, 1, 2].map((k) => new Claim(k));
  while (canaries.length > 0) {
    const { trace } = canaries.pop() as Claim<number>;
    while (!trace.isCollected && performance.now() < end) {
      if (bait.length < BAIT.most) bait.push(new ArrayBuffer(BAIT.bytes));
      await nextTurn();
    }
  }
}
