// A value that follows a call through its awaits.
import { type ContextStorage, isPromise, newContextStorage } from "#host/context";

export class AsyncContext<T> {
  readonly #storage: ContextStorage<T>;
  #running = 0;
  #disabling = false;

  /**
   * A page can't tell which call an await belongs to. There the value either ends at the call's first await, or with
   * `lingers` is seen by all code until the call has ended.
   */
  constructor({ lingers = false } = {}) {
    this.#storage = newContextStorage(lingers);
  }

  /** Whether any `run` is under way. It is much cheaper than `current`. */
  get inUse(): boolean {
    return this.#running > 0;
  }

  get current(): T | undefined {
    return this.#storage.getStore();
  }

  /** `onEnd` gets the result once `fn`, which may be async, has ended, and nothing if it failed. */
  run<R>(value: T, fn: () => R, onEnd: (result: unknown) => void = () => {}): R {
    const succeed = <V>(result: V): V => {
      if (--this.#running === 0) this.#disableSoon();
      onEnd(result);
      return result;
    };
    const fail = (error: unknown): never => {
      succeed(undefined);
      throw error;
    };
    let result: R;
    this.#running++;
    try {
      result = this.#storage.run(value, fn);
    } catch (error) {
      return fail(error);
    }
    return (isPromise(result) ? result.then(succeed, fail) : succeed(result)) as R;
  }

  /** While a storage is enabled, Node 20 and 22 make every promise of the process slower. */
  #disableSoon(): void {
    if (this.#disabling) return;
    this.#disabling = true;
    queueMicrotask(() => {
      this.#disabling = false;
      if (!this.inUse) this.#storage.disable();
    });
  }
}
