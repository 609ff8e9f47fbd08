// LEGACY
export * from "../numpy/joining.js";
export * from "../numpy/padding.js";
