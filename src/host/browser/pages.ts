// A page has no say in how the system maps its memory.
export function preferHugePages(_memory: Uint8Array): void {}
