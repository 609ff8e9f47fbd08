// How bytes move between ranks. Transfers are started and then polled, so the event loop stays free.
import { setImmediate, setTimeout } from "node:timers/promises";

/** A wait polls without pause for this long, plus the time its bytes may need, and then sleeps between polls. */
const EAGER_MS = 20;
const SLOWEST_BYTES_PER_MS = 50_000;

export const TAGS = { message: 0, haloUp: 1, haloDown: 2, farewell: 3 } as const;
export type SummedType = "int32" | "int64" | "float32" | "float64";
export type Regrouping = "Iallgatherv" | "Igatherv" | "Iscatterv";

export interface Request {
  /** Asking moves all transfers on. It must not be asked again once it is true. */
  isDone(): boolean;
  /** The memory that is in use until then. */
  readonly held?: unknown;
}

export interface Link {
  readonly rank: number;
  readonly size: number;
  send(bytes: Uint8Array, to: number, tag: number): Request[];
  /** From any rank, if `from` is undefined. */
  receive(into: Uint8Array, from: number | undefined, tag: number): Request[];
  broadcast(bytes: Uint8Array, root: number): Request[];
  sum(own: Uint8Array, total: Uint8Array, type: SummedType): Request[];
  /** Gives every rank all the ranks' parts, which are small and of one length. */
  share(own: Uint8Array, all: Uint8Array): Request[];
  /**
   * Joins the ranks' parts into a whole, or splits it. `bounds` has the byte at which each part starts, and the total.
   * Only ranks that have or get the whole need pass it.
   */
  regroup(
    call: Regrouping,
    own: Uint8Array,
    whole: Uint8Array | undefined,
    bounds: readonly number[],
    root?: number,
  ): Request[];
  yieldCore(): void;
}

/** Takes the finished requests off the list. */
export function isDone(requests: Request[]): boolean {
  const pending = requests.findIndex((request) => !request.isDone());
  requests.splice(0, pending < 0 ? requests.length : pending);
  return pending < 0;
}

/** Polls without pause for at most `ms`, and says whether the requests are done. */
export async function hurry(link: Link, requests: Request[], ms: number): Promise<boolean> {
  for (const end = performance.now() + ms; !isDone(requests); await setImmediate()) {
    if (performance.now() > end) return false;
    link.yieldCore();
  }
  return true;
}

/** `whileStalled` may throw, to give up. */
export async function finish(link: Link, requests: Request[], bytes: number, whileStalled?: () => void): Promise<void> {
  if (await hurry(link, requests, EAGER_MS + bytes / SLOWEST_BYTES_PER_MS)) return;
  for (; !isDone(requests); await setTimeout(1)) whileStalled?.();
}
