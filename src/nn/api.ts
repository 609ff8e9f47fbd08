// `cl.nn`
export * from "./activations.js";
export * from "./attention.js";
export * from "./conv.js";
export * from "./norms.js";
export * from "./pools.js";
export type { Padding, PerAxis } from "./windows.js";
