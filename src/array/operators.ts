// LEGACY

export * from "../numpy/choosing.js";
export * from "../numpy/elementwise.js";
