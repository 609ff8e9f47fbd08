// `cl.nn`
export * from "./activations.js";
export * from "./norms.js";
export * from "./pools.js";
