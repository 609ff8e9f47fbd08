// `cl.optim`
export * from "./descent.js";
export * from "./minimize.js";
