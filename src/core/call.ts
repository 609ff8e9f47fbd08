// The public function that is running, so that an error can name it and lead to the line that called it.
import { whenJobEnds } from "./job.js";

export const call: { name: string; entry: ((...args: never[]) => unknown) | undefined } = {
  name: "",
  entry: undefined,
};

/** A message with the function's name in front. */
export const named = (message: string): string => (call.name ? `${call.name}: ${message}` : message);

/** Runs checks whose messages start with another name than that of a public function. */
export function naming<T>(name: string, checks: () => T): T {
  const outer = call.name;
  call.name = name;
  try {
    return checks();
  } finally {
    call.name = outer;
  }
}

/** Where a call was made. */
export interface CallSite {
  readonly name: string;
  readonly stack?: string;
  /** Whether the stack was taken at an earlier call, which need not have come from the same line. */
  readonly isBorrowed?: boolean;
}

/** Each frame takes up to a microsecond to capture, which shows in a loop of small operations. */
const FRAMES = 3;

export function callSite({ name, entry } = call, frames = FRAMES): CallSite {
  const site = { name };
  const { stackTraceLimit } = Error;
  if (entry) Error.stackTraceLimit = frames;
  Error.captureStackTrace(site, entry);
  Error.stackTraceLimit = stackTraceLimit;
  return site;
}

/** Makes an error that was found late point to the call that led to it. */
export function blame(error: Error, { name, stack = "", isBorrowed }: CallSite): Error {
  const which = `this call${name && ` of ${name}`}${isBorrowed ? ", or by a later call like it" : ""}`;
  const cause = new Error(`The work that failed was recorded by ${which}.`);
  cause.stack = stack.replace(/.*/, `${cause}`);
  return Object.defineProperty(error, "cause", { value: cause, writable: true, configurable: true });
}

/** After this many calls at one place have come from one line, only every so many look again. */
const HOT = { calls: 8, period: 64, places: 1024 };

interface Place {
  calls: number;
  site: CallSite;
  /** What stands for later calls, once `site` has been found to repeat. */
  borrowed: CallSite | undefined;
  /** How many launches there had been when `site` was taken. */
  launches: number;
}

const places = new Map<number, Place>();
let launches = 0;

/** A stack keeps alive all that its functions can see. */
const forgetPlaces = (): void => places.clear();

/** A stack costs little beside a launch, so the next call at each place takes its own. */
export function noteLaunch(): void {
  launches++;
}

class BorrowedSite implements CallSite {
  readonly isBorrowed = true;
  readonly name: string;
  readonly #from: CallSite;

  constructor(from: CallSite) {
    this.name = from.name;
    this.#from = from;
  }

  /** V8 words a stack when it is first read, which is slow. */
  get stack(): string | undefined {
    return this.#from.stack;
  }
}

/**
 * The same as `callSite`, but cheap in a loop that launches nothing. `place` is equal for calls that the same operations
 * have led up to.
 */
export function callSiteAt(place: number): CallSite {
  const known = places.get(place);
  if (!known) {
    if (places.size >= HOT.places) places.clear();
    whenJobEnds(forgetPlaces);
    const site = callSite();
    places.set(place, { calls: 1, site, borrowed: undefined, launches });
    return site;
  }
  if (known.launches !== launches) {
    known.launches = launches;
    known.site = callSite();
    known.borrowed &&= new BorrowedSite(known.site);
    return known.site;
  }
  if (++known.calls % HOT.period !== 0 && known.borrowed) return known.borrowed;
  const site = callSite();
  known.borrowed =
    known.calls % HOT.calls === 0 && site.stack === known.site.stack ? new BorrowedSite(site) : undefined;
  known.site = site;
  return site;
}
