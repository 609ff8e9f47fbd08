// Keeps a value for a call and all that it awaits.
import { AsyncLocalStorage } from "node:async_hooks";
import { types } from "node:util";

export interface ContextStorage<T> {
  getStore(): T | undefined;
  run<R>(value: T, fn: () => R): R;
  disable(): void;
}

export const newContextStorage = <T>(_lingers: boolean): ContextStorage<T> => new AsyncLocalStorage<T>();

/** Under Jest, Node's own promises are no instances of the sandbox's `Promise`. */
export const { isPromise } = types;
