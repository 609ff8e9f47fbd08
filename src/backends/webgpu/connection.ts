// The way to a driver, which may be on another thread.
import type { Painter } from "./canvas.js";
import type { AdapterFacts, Driver } from "./driver.js";

export type Method = "grow" | "write" | "build" | "discard" | "submit" | "clear";

export type Answer<M extends Method> = Awaited<ReturnType<Driver[M]>>;

export interface Reply {
  readonly value?: unknown;
  readonly error?: string;
}

export interface Connection {
  readonly facts: AdapterFacts;
  /** Why the device is gone for good. */
  readonly loss: string | undefined;
  /** The arguments may be used after this returns. */
  call(method: Method, args: readonly unknown[], onReply?: (reply: Reply) => void): void;
  /** Where the driver is on another thread: hands on the replies that have come, and with `wait` at least one. */
  receive?(wait: boolean): void;
  /** Where it is not. */
  readonly canvas?: Painter;
}

/** A call that is under way. */
export class Call<M extends Method> {
  reply: Reply | undefined;
  readonly replied: Promise<Reply>;
  readonly #connection: Connection;

  constructor(connection: Connection, method: M, args: Parameters<Driver[M]>, onError?: (error: string) => void) {
    this.#connection = connection;
    this.replied = new Promise((resolve) => {
      connection.call(method, args, (reply) => {
        this.reply = reply;
        if (reply.error !== undefined) onError?.(reply.error);
        resolve(reply);
      });
    });
  }

  get value(): Answer<M> {
    return this.reply?.value as Answer<M>;
  }

  poll(): Reply | undefined {
    if (!this.reply) this.#connection.receive?.(false);
    return this.reply;
  }

  /** Undefined where the driver is on this thread, and so can't be waited for. */
  block(): Reply | undefined {
    while (!this.reply && this.#connection.receive) this.#connection.receive(true);
    return this.reply;
  }
}
