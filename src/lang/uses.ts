// Pairs the names in a `uses` function with its values by position, so that renaming them does no harm.
import type { AnyNode } from "acorn";
import { TranslationError } from "../core/errors.js";
import { excerpt, parseFunction } from "./source.js";
import { lastOf, pathOf } from "./tooling.js";

/** For each value that `uses` gives, its path. It is empty where a bundler has put a literal in the place of a name. */
export type OuterNames = readonly (readonly string[] | undefined)[];

/** Such as `3`, `-0.5`, `!0` or `1 / 3`. */
function isLiteral(node: AnyNode): boolean {
  if (node.type === "BinaryExpression") return isLiteral(node.left) && isLiteral(node.right);
  return node.type === "UnaryExpression" ? isLiteral(node.argument) : node.type === "Literal";
}

export function parseUses(subject: string, text: string | undefined): OuterNames {
  if (text === undefined) return [];
  const source = parseFunction(subject, text);
  const { body } = source.tree;
  const last: AnyNode | undefined = body.type === "BlockStatement" ? body.body.at(-1) : body;
  const list = lastOf((last?.type === "ReturnStatement" ? last.argument : last) ?? body);
  if (list.type === "ArrayExpression" && list.elements.every((item) => item && item.type !== "SpreadElement")) {
    return list.elements.map((item) => lastOf(item as AnyNode)).map((item) => (isLiteral(item) ? [] : pathOf(item)));
  }
  throw new TranslationError(
    `${subject}: \`uses\` must list its names, as in uses: () => [helper, LIMIT].\n${excerpt({ source, node: list })}`,
  );
}

/** The positions in `uses` that a path may stand for. */
export interface Candidates {
  /** Spelt the same. */
  readonly exact: readonly number[];
  /** A helper from another module spells its own module's exports `K` or `exports.K`, where `uses` has `other.K`. */
  readonly similar: readonly number[];
  /** webpack inlines a constant where it is imported, and leaves it a variable in its own module. Only its value tells. */
  readonly inlined: readonly number[];
}

export function candidatesFor(names: OuterNames, path: readonly string[], inHelper: boolean): Candidates {
  const where = (test: (name: readonly string[]) => boolean): number[] =>
    names.flatMap((name, at) => (name && test(name) ? at : []));
  const mayBeExport = inHelper && path.length === (path[0] === "exports" ? 2 : 1);
  return {
    exact: where((name) => name.join(".") === path.join(".")),
    similar: mayBeExport ? where((name) => name.at(-1) === path.at(-1)) : [],
    inlined: path.length === 1 ? where((name) => name.length === 0) : [],
  };
}
