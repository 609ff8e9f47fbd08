// A blocking wait with a limit, for what offers none of its own.

/** Sleeps between tests. Gives whether `isReady` came true in time. */
export function waitUntil(isReady: () => boolean, limitMs: number): boolean {
  const deadline = performance.now() + limitMs;
  while (!isReady()) {
    if (performance.now() >= deadline) return false;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
  return true;
}
