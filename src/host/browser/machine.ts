// What the machine has to offer the embedded device.

/** Only a page that is isolated from other origins may share memory with its workers. */
export const coreCount = (): number => (globalThis.crossOriginIsolated ? navigator.hardwareConcurrency : 1);

/** A page isn't told. */
export const memoryBytes = (): number => Infinity;
