// Clean-ups for caches that serve one stretch of synchronous work, and must not hold on to anything after it.

const due = new Set<() => void>();

/** Runs `cleanUp` once, as soon as the program yields, however often this is called before then. */
export function whenJobEnds(cleanUp: () => void): void {
  if (due.has(cleanUp)) return;
  due.add(cleanUp);
  queueMicrotask(() => {
    due.delete(cleanUp);
    cleanUp();
  });
}
