// Sees through what compilers, bundlers and coverage tools do to a function's source. Minifiers rename their helpers,
// so each is known by its shape.
import type { AnyNode, CallExpression, MemberExpression } from "acorn";

/** The key of `a.b` or `a["b"]`. */
export function fixedKey({ computed, property }: Pick<MemberExpression, "computed" | "property">): string | undefined {
  if (!computed && property.type === "Identifier") return property.name;
  return property.type === "Literal" && typeof property.value === "string" ? property.value : undefined;
}

/** The key of a member of an object literal or pattern, unless it is computed or spread. */
export const fieldKey = (field: AnyNode): string | undefined =>
  field.type === "Property" ? fixedKey({ computed: field.computed, property: field.key }) : undefined;

/** The names in `a.b.c`, which is what an import becomes in CommonJS. */
export function pathOf(node: AnyNode): string[] | undefined {
  if (node.type === "Identifier") return [node.name];
  if (node.type === "ThisExpression") return ["this"];
  if (node.type !== "MemberExpression") return undefined;
  const [owner, key] = [pathOf(node.object), fixedKey(node)];
  return owner && key !== undefined ? [...owner, key] : undefined;
}

/** Istanbul's `cov().s[3]++`, `cov().f[0]++` and `cov().b[1][0]++`. */
export function isCoverageCounter(node: AnyNode): boolean {
  if (node.type !== "UpdateExpression") return false;
  let table: AnyNode = node.argument;
  while (table.type === "MemberExpression" && table.computed) table = table.object;
  if (table.type !== "MemberExpression" || !/^[sfb]$/.test(fixedKey(table) ?? "")) return false;
  return table.object.type === "CallExpression" && table.object.arguments.length === 0;
}

/** esbuild's `__name(fn, "fn")`, which tsx asks for. */
export const keepsName = ({ callee, arguments: [, name, extra] }: CallExpression): boolean =>
  callee.type === "Identifier" && name?.type === "Literal" && typeof name.value === "string" && !extra;

/** The last of a sequence, as in `(cov().s[0]++, x)`. */
export const lastOf = (node: AnyNode): AnyNode =>
  node.type === "SequenceExpression" ? lastOf(node.expressions[node.expressions.length - 1]) : node;
