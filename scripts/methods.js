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

export function declareMethods(NDArray) {
  const entry = resolve("src/numpy/api.ts");
  writeFileSync("src/numpy/methods.ts", "export {};\n");
  const methods = withDeclarations(
    ({ checker, exportsOf }) =>
      exportsOf(entry)
        .filter(({ name }) => name in NDArray.prototype)
        .map(({ name, symbol, comment }) => {
          const isStated = checker
            .getPropertiesOfType(checker.getTypeOfSymbol(symbol))
            .some((each) => each.name === "method");
          return {
            name,
            comment,
            type: isStated ? `NonNullable<typeof api.${name}.method>` : `typeof _${name}`,
            isStated,
          };
        }),
    [entry],
  );
  const text = [
    HEAD,
    ...methods.filter(({ isStated }) => !isStated).map(({ name }) => `const _${name} = method(functions.${name});`),
    'declare module "../array/ndarray.js" {\n  interface NDArray<D> {',
    ...methods.map(({ name, comment, type }) => `    /** ${comment} */\n    ${name}: ${type};`),
    "  }\n}\n",
  ];
  writeFileSync("src/numpy/methods.ts", text.join("\n"));
}
