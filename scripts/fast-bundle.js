// Undoes two habits of esbuild's that slow every small operation.
import { readdirSync, readFileSync } from "node:fs";

/** It puts each export behind two getters. No export ever changes. */
export function withPlainExports(code) {
  const statement = "module.exports = __toCommonJS(stdin_exports);";
  return code.includes(statement) ? `${code.replace(statement, "")}\nmodule.exports = { ...stdin_exports };\n` : code;
}

/** esbuild adds digits to names that clash. */
const stemOf = (name) => name.replace(/\d+$/, "");

const VARIABLES = new Set(
  readdirSync("src", { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .flatMap((name) => [...readFileSync(`src/${name}`, "utf8").matchAll(/^let (\w+)/gm)])
    .map(([, name]) => stemOf(name)),
);

/** It turns each top-level `const` into a `var`, which V8 then reads anew at every use. */
export const withConstants = (code) =>
  code.replaceAll(/^var (\w+) =/gm, (all, name) => (VARIABLES.has(stemOf(name)) ? all : `const ${name} =`));
