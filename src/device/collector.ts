// Finds dropped arrays inside a loop that never yields, where finalizers don't run and weak references don't clear.
import { inspect } from "node:util";
import type * as V8 from "node:v8";
import type * as Vm from "node:vm";
import { loadModule } from "../core/load.js";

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

/** "young" takes about 0.1 ms and finds what was made lately. "all" takes 5 ms, or far more on a large heap. */
export function collectGarbage(generation: "young" | "all"): void {
  collector ??= createCollector();
  if (generation === "young") collector.gc?.({ type: "minor" });
  else {
    collector.endJob();
    collector.gc?.();
  }
}

/** Stands for `subject` for as long as anything refers to the claim. */
class Claim<T> {
  readonly subject: T;
  readonly #found: Set<T>;

  constructor(subject: T, found: Set<T>) {
    this.subject = subject;
    this.#found = found;
  }

  [inspect.custom](): string {
    this.#found.add(this.subject);
    return "";
  }
}

/**
 * Tells which claims have not been collected. They are kept in a `WeakSet`, which unlike a `WeakRef` or a finalizer
 * lets go of them in a young collection too, and whose members `util.inspect` is documented to visit.
 */
export class Census<T> {
  readonly #claims = new WeakSet<Claim<T | undefined>>();
  readonly #found = new Set<T | undefined>();
  /** Always alive. If it is not visited, nothing can be concluded about the others. */
  readonly #control = new Claim(undefined, this.#found);

  constructor() {
    this.#claims.add(this.#control);
  }

  claim(subject: T): object {
    const claim = new Claim(subject, this.#found);
    this.#claims.add(claim);
    return claim;
  }

  /** Those of `subjects` whose claims are gone. */
  unclaimed(subjects: readonly T[]): T[] {
    inspect(this.#claims, { showHidden: true, customInspect: true, depth: 2, maxArrayLength: Infinity, compact: true });
    const gone = this.#found.has(this.#control.subject) ? subjects.filter((subject) => !this.#found.has(subject)) : [];
    this.#found.clear();
    return gone;
  }
}
