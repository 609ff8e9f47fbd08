// The functions on arrays that stand directly under `cl`. Those that take an array first are methods too.
export * from "./assign.js";
export * from "./choosing.js";
export * from "./creation.js";
export * from "./devices.js";
export * from "./download.js";
export * from "./elementwise.js";
export * from "./explain.js";
export * from "./indexing.js";
export * from "./joining.js";
export * from "./memory.js";
export * from "./padding.js";
export * from "./products.js";
export * from "./reductions.js";
export * from "./shapes.js";
export * from "./upload.js";
