// Declares the methods of NDArray in src/numpy/methods.ts, each with the type and the comment of its function.
// A mapped type can't do that, since it loses a function's type parameters.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { withDeclarations } from "./declarations.js";

const HEAD = `// Written by scripts/methods.js. It has only types, and never runs.
import type * as api from "./api.js";

declare const functions: typeof api;
declare function method<This, Rest extends unknown[], R>(fn: (a: This, ...rest: Rest) => R): (this: This, ...rest: Rest) => R;
`;

const ENTRY = resolve("src/numpy/api.ts");
const OUTPUT = "src/numpy/methods.ts";

/** A function with overloads states its method's type in a property `method`. The compiler infers that of the others. */
function declarationOf(checker, { name, symbol, comment }) {
  const isStated = checker.getPropertiesOfType(checker.getTypeOfSymbol(symbol)).some((each) => each.name === "method");
  const tags = checker.getJsDocTagsOfSymbol(symbol).map((tag) => `\n@${tag.name} ${tag.text}`);
  const type = isStated ? `NonNullable<typeof api.${name}.method>` : `typeof _${name}`;
  return {
    constant: isStated ? "" : `const _${name} = method(functions.${name});\n`,
    member: `    /** ${comment}${tags.join("")} */\n    ${name}: ${type};\n`,
  };
}

export function declareMethods(NDArray) {
  writeFileSync(OUTPUT, "export {};\n");
  const methods = withDeclarations(
    ({ checker, exportsOf }) =>
      exportsOf(ENTRY).flatMap((each) => (each.name in NDArray.prototype ? declarationOf(checker, each) : [])),
    [ENTRY],
  );
  const all = (part) => methods.map((each) => each[part]).join("");
  const merged = `declare module "../array/ndarray.js" {\n  interface NDArray<D> {\n${all("member")}  }\n}\n`;
  writeFileSync(OUTPUT, [HEAD, all("constant"), merged].join("\n"));
}
