// Finds dropped arrays inside a loop that never yields, where finalizers don't run and weak references don't clear.
import { inspect } from "node:util";
import type * as V8 from "node:v8";
import type * as Vm from "node:vm";
import { loadModule } from "./modules.js";

interface Collector {
  collect(generation: "young" | "all"): void;
  heapBytes(): number;
}

let collector: Collector | undefined;

/** For Node and Deno. */
function v8Collector(): Collector {
  const [v8, vm] = [loadModule<typeof V8>("node:v8"), loadModule<typeof Vm>("node:vm")];
  v8.setFlagsFromString("--expose-gc");
  // V8 keeps a `WeakRef`'s target alive until the current job ends. A context with its own microtask queue ends a job
  // each time that a script has run in it.
  const context = vm.createContext({}, { microtaskMode: "afterEvaluate" });
  const empty = new vm.Script("");
  // Undefined in a host that forbids the flag. Memory then comes back only with ordinary collections.
  const gc: ((options?: { type: "minor" }) => void) | undefined = vm.runInContext("globalThis.gc", context);
  return {
    collect(generation) {
      if (generation === "young") return gc?.({ type: "minor" });
      empty.runInContext(context);
      gc?.();
    },
    heapBytes: () => v8.getHeapStatistics().used_heap_size,
  };
}

interface BunJsc {
  releaseWeakRefs(): void;
  edenGC(): void;
  fullGC(): void;
  heapStats(): { heapSize: number; extraMemorySize: number };
}

/** For Bun. */
function jscCollector(): Collector {
  const jsc = loadModule<BunJsc>("bun:jsc");
  let bytes = 0;
  return {
    collect(generation) {
      jsc.releaseWeakRefs();
      if (generation === "young") return jsc.edenGC();
      jsc.fullGC();
      // Counting walks the heap, so it is done only here. The extra memory, such as WebAssembly's, takes no marking.
      const { heapSize, extraMemorySize } = jsc.heapStats();
      bytes = heapSize - extraMemorySize;
    },
    heapBytes: () => bytes,
  };
}

export const collectsOnDemand: boolean = true;

const IS_BUN = "bun" in process.versions;

function theCollector(): Collector {
  collector ??= IS_BUN ? jscCollector() : v8Collector();
  return collector;
}

/** "young" takes about 0.1 ms and finds what was made lately. "all" stops the thread for 1 ms or so per MiB of heap. */
export const collectGarbage = (generation: "young" | "all"): void => theCollector().collect(generation);

export const heapBytes = (): number => theCollector().heapBytes();

/** A full collection in short steps, between turns of the event loop. Bun and Deno can only do it in one. */
export async function collectIncrementally(): Promise<unknown> {
  if (IS_BUN || "deno" in process.versions) return collectGarbage("all");
  // Measuring is Node's only way to start one. Its notice that this is experimental is not for clarray's users.
  const vm = loadModule<typeof Vm>("node:vm");
  // Under Jest, `process` is a copy.
  const real: NodeJS.Process = vm.runInThisContext("process");
  const { emitWarning } = real;
  real.emitWarning = () => {};
  try {
    return vm.measureMemory({ execution: "eager" });
  } finally {
    real.emitWarning = emitWarning;
  }
}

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

/** The claims that have not been collected. */
export interface LiveSet<T> {
  add(claim: Claim<T>): void;
  /** Undefined if the host doesn't tell. */
  members(): Claim<T>[] | undefined;
}

/**
 * For V8. The claims are kept in a `WeakSet`, which unlike a `WeakRef` or a finalizer lets go
 * of them in a young collection too, and whose members `util.inspect` is documented to visit.
 */
class InspectedSet<T> implements LiveSet<T> {
  readonly #claims = new WeakSet<Claim<unknown>>([CONTROL]);

  add(claim: Claim<T>): void {
    this.#claims.add(claim);
  }

  members(): Claim<T>[] | undefined {
    inspect(this.#claims, { showHidden: true, customInspect: true, depth: 2, maxArrayLength: Infinity, compact: true });
    const found = visited;
    visited = [];
    return found.includes(CONTROL) ? (found.filter((claim) => claim !== CONTROL) as Claim<T>[]) : undefined;
  }
}

const PRUNING_PERIOD = 2 ** 14;

/** For Bun, which shows no `WeakSet`'s members, but clears a `WeakRef` in any collection. */
class ReferencedSet<T> implements LiveSet<T> {
  #references: WeakRef<Claim<T>>[] = [];

  add(claim: Claim<T>): void {
    // A loop that frees its own arrays never asks for the members, and must not grow the list.
    if (this.#references.push(new WeakRef(claim)) % PRUNING_PERIOD === 0) {
      collectGarbage("young");
      this.members();
    }
  }

  members(): Claim<T>[] {
    this.#references = this.#references.filter((reference) => reference.deref());
    return this.#references.map((reference) => reference.deref() as Claim<T>);
  }
}

export const LiveSet: new <T>() => LiveSet<T> = IS_BUN ? ReferencedSet : InspectedSet;
