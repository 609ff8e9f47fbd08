// V8 interprets a function, without inline caches, for its first ten or so calls. That makes a loop's first steps take
// longer to record and launch than a GPU takes to run them. So while new work turns up, V8 starts functions as baseline
// code instead. Nothing but their speed and size changes, and its usual way is back once the work has settled.
import { setTimeout } from "node:timers";
import type * as V8 from "node:v8";
import { loadModule } from "../core/load.js";

const SETTLED_MS = 5000;

let timer: NodeJS.Timeout | undefined;

export function expectNewWork(): void {
  if (timer) {
    timer.refresh();
    return;
  }
  const v8 = loadModule<typeof V8>("node:v8");
  v8.setFlagsFromString("--always-sparkplug");
  timer = setTimeout(() => {
    timer = undefined;
    v8.setFlagsFromString("--no-always-sparkplug");
  }, SETTLED_MS).unref();
}
