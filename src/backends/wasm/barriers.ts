// How the embedded device runs a group whose items wait for each other. Pages get page-barriers.ts instead.
export { serialise } from "../../ir/passes/serialise.js";
