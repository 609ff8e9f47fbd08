// Keeps a value for a call. Nothing follows it through an await.
import type { ContextStorage } from "../node/context.js";

export function newContextStorage<T>(lingers: boolean): ContextStorage<T> {
  let current: T | undefined;
  return {
    getStore: () => current,
    run(value, fn) {
      const outer = current;
      current = value;
      try {
        return fn();
      } finally {
        if (!lingers) current = outer;
      }
    },
    disable() {
      current = undefined;
    },
  };
}

export const isPromise = (value: unknown): value is Promise<unknown> => value instanceof Promise;
