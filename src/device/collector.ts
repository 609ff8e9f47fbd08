// Finds dropped arrays inside a loop that never yields, where finalizers don't run and weak references don't clear.
import type * as V8 from "node:v8";
import type * as Vm from "node:vm";
import { loadModule } from "../core/load.js";

interface Collector {
  /** V8 keeps a weak reference's target alive until the current job ends. */
  endJob(): void;
  collect(): void;
}

let collector: Collector | undefined;

function createCollector(): Collector {
  const vm = loadModule<typeof Vm>("node:vm");
  loadModule<typeof V8>("node:v8").setFlagsFromString("--expose-gc");
  // A context with its own microtask queue ends a job each time that a script has run in it.
  const context = vm.createContext({}, { microtaskMode: "afterEvaluate" });
  if (!globalThis.gc) loadModule<typeof V8>("node:v8").setFlagsFromString("--no-expose-gc");
  const empty = new vm.Script("");
  // A host that forbids the flag has no `gc`. Memory then comes back only with ordinary collections.
  const gc: (() => void) | undefined = vm.runInContext("globalThis.gc", context);
  return { endJob: () => empty.runInContext(context), collect: () => gc?.() };
}

/** Lets weak references made so far clear at the next collection. */
export function releaseWeakTargets(): void {
  collector ??= createCollector();
  collector.endJob();
}

/** Runs a full collection, and gives the milliseconds that it took. */
export function collectGarbage(): number {
  releaseWeakTargets();
  const start = performance.now();
  collector?.collect();
  return performance.now() - start;
}
