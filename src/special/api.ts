// `cl.special`
export * from "./functions.js";
export { type LogsumexpOptions, logsumexp } from "./logsumexp.js";
