// `cl.special`
export * from "./functions.js";
export * from "./logsumexp.js";
