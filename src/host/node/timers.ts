// Lets a long job share the event loop.
import { setImmediate } from "node:timers/promises";

/** Resolves once timers and I/O have had their turn. */
export const nextTurn = (): Promise<void> => setImmediate();
