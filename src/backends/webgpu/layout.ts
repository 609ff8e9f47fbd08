// How a launch's arguments reach a shader: numbers in a uniform buffer, and arrays as bindings of the device's one heap.

/** Words of the uniform buffer. A launch of many groups takes several dispatches, each with its `firstGroup`. */
export const WORD = { firstGroup: 0, zero: 3, groupCount: 4, parameters: 8 } as const;

/** One launch may have this much of the uniform buffer. */
export const ARGUMENT_BYTES = 4096;
/** The launches of one command buffer may have this much. */
export const BATCH_BYTES = 2 ** 15;
/** However many an adapter allows. */
export const MAX_BINDINGS = 31;
/** WebGPU's for the start of any binding. */
export const ALIGNMENT = 256;

/**
 * "apart": each array is a binding, of the type that suits it. "together": one binding has the whole heap, and each
 * array's word says where it starts. That is slower, but has no limit on their number, and lets two be the same.
 */
export type Binding = "apart" | "together";
