// A function's text and syntax tree, and errors that point into it.
import * as Acorn from "acorn";
import { TranslationError } from "../core/errors.js";

export type AnyFunction = (...args: never[]) => unknown;

export interface Source {
  readonly text: string;
  readonly tree: Acorn.Function;
}

export interface Place {
  readonly source: Source;
  readonly node: Acorn.Node;
}

/** Something outside the kernel language. The translator adds the place, and makes it a `TranslationError`. */
export class Refusal extends Error {}

export function refuse(message: string): never {
  throw new Refusal(message);
}

export const TOO_DEEP = "an expression is nested too deeply. Split it into statements.";

/** A minified function is one long line, of which this much is shown on each side of the caret. */
const EXCERPT_COLUMNS = 60;
/** Makes any function, or method, an expression. */
const WRAPPERS = [
  [" (", ")"],
  ["({", "})"],
];
const PREFIX_LENGTH = 2;

export const textOf = (fn: AnyFunction): string => Function.prototype.toString.call(fn);

/** The line of a place, with a caret under it. */
export function excerpt({ source: { text }, node }: Place): string {
  const linesBefore = text.slice(0, Math.max(0, node.start - PREFIX_LENGTH)).split("\n");
  const before = linesBefore[linesBefore.length - 1].trimStart().slice(-EXCERPT_COLUMNS).replaceAll("\t", " ");
  const [after] = text.slice(Math.max(0, node.start - PREFIX_LENGTH)).split(/\r?\n/, 1);
  const margin = `  ${linesBefore.length} | `;
  return `${margin}${before}${after.slice(0, EXCERPT_COLUMNS)}\n${" ".repeat(margin.length + before.length)}^`;
}

export function parseFunction(subject: string, text: string): Source {
  for (const [open, close] of WRAPPERS) {
    try {
      const options = { ecmaVersion: "latest", allowImportExportEverywhere: true, checkPrivateFields: false } as const;
      const { expression } = Acorn.parse(open + text + close, options).body[0] as Acorn.ExpressionStatement;
      const tree =
        expression.type === "ObjectExpression" ? (expression.properties[0] as Acorn.Property).value : expression;
      if (tree.type === "FunctionExpression" || tree.type === "ArrowFunctionExpression") return { text, tree };
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      if (error.message.includes("stack space")) throw new TranslationError(`${subject}: ${TOO_DEEP}`);
    }
  }
  throw new TranslationError(
    `${subject}: \`${text.slice(0, EXCERPT_COLUMNS)}\` has no source to translate, as a bound or built-in function ` +
      "or a class hasn't. Write an arrow function, such as (x) => Math.sqrt(x).",
  );
}
