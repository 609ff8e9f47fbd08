import * as cl from "clarray";

export const onGpu = ["gpu", "accelerator"].includes(cl.defaultDevice().kind);

/** As peers.py does it: after two warm-up calls, the median of 9, or of 3 if a call takes over 300 ms. */
export function timed(call) {
  const once = () => {
    const start = performance.now();
    call();
    return performance.now() - start;
  };
  const first = once();
  const runs = once() > 300 ? 3 : 9;
  return { first, median: Array.from({ length: runs }, once).sort((a, b) => a - b)[runs >> 1] };
}

/** The same for a call that has to be awaited. */
export async function timedAsync(call) {
  const times = [];
  while (times.length < (times[1] > 300 ? 5 : 11)) {
    const start = performance.now();
    await call();
    times.push(performance.now() - start);
  }
  const runs = times.slice(2).sort((a, b) => a - b);
  return { first: times[0], median: runs[runs.length >> 1] };
}

export const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

export const round = (value) => Number(value.toPrecision(3));
