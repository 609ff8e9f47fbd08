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
export function blame(error: Error, { name, stack = "" }: CallSite): Error {
  const cause = new Error(`The work that failed was recorded by this call${name && ` of ${name}`}.`);
  cause.stack = stack.replace(/.*/, `${cause}`);
  return Object.defineProperty(error, "cause", { value: cause, writable: true, configurable: true });
}

/** After this many calls at one place have come from one line, only every so many look again. */
const HOT = { calls: 8, period: 64, places: 1024 };

const sites = new Map<number, { calls: number; site: CallSite; isSettled: boolean }>();

/** A stack keeps alive all that its functions can see. */
const forgetSites = (): void => sites.clear();

/** The same as `callSite`, but cheap in a loop. `place` is equal for calls that the same operations have led up to. */
export function callSiteAt(place: number): CallSite {
  const known = sites.get(place);
  if (known && ++known.calls % HOT.period !== 0 && known.isSettled) return known.site;
  const site = callSite();
  if (sites.size >= HOT.places) sites.clear();
  whenJobEnds(forgetSites);
  if (!known) sites.set(place, { calls: 1, site, isSettled: false });
  else {
    known.isSettled = known.calls % HOT.calls === 0 && site.stack === known.site.stack;
    known.site = site;
  }
  return site;
}
