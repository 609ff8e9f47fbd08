// Finds dropped arrays inside a loop that never yields, where finalizers don't run and weak references don't clear.
import { inspect } from "node:util";
import type * as V8 from "node:v8";
import type * as Vm from "node:vm";
import { loadModule } from "./modules.js";

interface Collector {
  /** V8 keeps a `WeakRef`'s target alive until the current job ends. */
  endJob(): void;
  /** Undefined in a host that forbids the flag. Memory then comes back only with ordinary collections. */
  readonly gc: ((options?: { type: "minor" }) => void) | undefined;
}

let collector: Collector | undefined;

function createCollector(): Collector {
  const [v8, vm] = [loadModule<typeof V8>("node:v8"), loadModule<typeof Vm>("node:vm")];
  v8.setFlagsFromString("--expose-gc");
  // A context with its own microtask queue ends a job each time that a script has run in it.
  const context = vm.createContext({}, { microtaskMode: "afterEvaluate" });
  const empty = new vm.Script("");
  return { endJob: () => empty.runInContext(context), gc: vm.runInContext("globalThis.gc", context) };
}

/** "young" takes about 0.1 ms and finds what was made lately. "all" stops the thread for 1 ms or so per MiB of heap. */
export function collectGarbage(generation: "young" | "all"): void {
  collector ??= createCollector();
  if (generation === "young") collector.gc?.({ type: "minor" });
  else {
    collector.endJob();
    collector.gc?.();
  }
}

/** A full collection in short steps, between turns of the event loop. */
export function collectIncrementally(): Promise<unknown> {
  // Measuring is Node's only way to start one. Its notice that this is experimental is not for clarray's users.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return loadModule<typeof Vm>("node:vm").measureMemory({ execution: "eager" });
  } finally {
    process.emitWarning = emitWarning;
  }
}

export const heapBytes = (): number => loadModule<typeof V8>("node:v8").getHeapStatistics().used_heap_size;

let visited: Claim<unknown>[] = [];

/** Stands for `subject` for as long as anything refers to the claim. */
export class Claim<T> {
  readonly subject: T;

  constructor(subject: T) {
    this.subject = subject;
  }

  [inspect.custom](): string {
    visited.push(this);
    return "";
  }
}

/** Always alive. If it is not visited, nothing can be concluded about the others. */
const CONTROL = new Claim(undefined);

/**
 * The claims that have not been collected. They are kept in a `WeakSet`, which unlike a `WeakRef` or a finalizer lets go
 * of them in a young collection too, and whose members `util.inspect` is documented to visit.
 */
export class LiveSet<T> {
  readonly #claims = new WeakSet<Claim<unknown>>([CONTROL]);

  add(claim: Claim<T>): void {
    this.#claims.add(claim);
  }

  /** Undefined if the host doesn't tell. */
  members(): Claim<T>[] | undefined {
    inspect(this.#claims, { showHidden: true, customInspect: true, depth: 2, maxArrayLength: Infinity, compact: true });
    const found = visited;
    visited = [];
    return found.includes(CONTROL) ? (found.filter((claim) => claim !== CONTROL) as Claim<T>[]) : undefined;
  }
}
