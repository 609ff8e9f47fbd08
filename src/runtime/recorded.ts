// What recording an operation may set off: work whose waiting would cost too much memory or make too long a kernel.
import type { Node } from "../graph/node.js";
import { cutChain, MAX_DEPTH } from "./chains.js";
import { realize } from "./realize.js";
import { addRemnant, isRemnant } from "./remnants.js";

export function recorded(node: Node): void {
  if (isRemnant(node)) for (const batch of addRemnant(node)) realize(batch);
  if (node.depth >= MAX_DEPTH) cutChain(node);
}
