// Freeing arrays early.
import { define } from "../array/define.js";
import { exempt, inScope } from "../array/lifetime.js";
import { leavesOf, type TreeLike } from "../array/tree.js";

/**
 * Runs `fn`, which may be async, and then frees the arrays that it made, except those that it returns, alone or inside
 * arrays, objects, maps and sets. Arrays made by other code in the meantime are not touched.
 *
 * @example const centred = cl.scope(() => x.sub(x.mean()));
 */
export const scope = define("scope", ["callback"], <T>(fn: () => T): T => inScope(fn));

/** Takes an array, or those of a tree, out of every scope, as for a cache that outlives the call that fills it. Gives its argument. */
export const keep = define("keep", ["operand"], <T extends TreeLike<T>>(arrays: T): T => {
  for (const a of leavesOf(arrays)) exempt(a);
  return arrays;
});
