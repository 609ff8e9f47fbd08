// LEGACY
export * from "../numpy/shapes.js";
export type { AxesOptions } from "./reduced.js";
