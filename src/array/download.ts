// LEGACY
import { nodesOf } from "./tree.js";

export * from "../numpy/download.js";
export { withStorages } from "./storage.js";
export const nodesIn = (_: string, tree: unknown) => nodesOf(tree);
