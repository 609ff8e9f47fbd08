// The published declarations in dist/, as the type checker sees them.
import { resolve } from "node:path";
import { API, ModuleKind, SymbolFlags } from "typescript/sync";

export const ENTRIES = { main: resolve("dist/types/index.d.ts"), mpi: resolve("dist/types/mpi/index.d.ts") };

/** The checker gives no comment for `export * as name`. */
const commentAbove = ({ declarations }) =>
  declarations[0]
    ?.resolve()
    .parent.jsDoc?.at(-1)
    .comment.map(({ text }) => text)
    .join("") ?? "";

/** Calls `use` with the checker, the files that the entry points reach, and a few questions to ask of symbols. */
export function withDeclarations(use, entries = Object.values(ENTRIES)) {
  const api = new API();
  try {
    const program = api.createProgram(entries, { module: ModuleKind.NodeNext, types: ["node"] });
    const { checker } = program.getProject();
    const commentOf = (symbol) => checker.getDocumentationCommentOfSymbol(symbol);
    const membersOf = (symbol) => checker.getPropertiesOfType(checker.getDeclaredTypeOfSymbol(symbol));
    const exportsOf = (module) =>
      checker
        .getExportsOfModule(typeof module === "string" ? checker.getSymbolOfSourceFile(module) : module)
        .map((alias) => {
          const symbol = alias.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
          const isNamespace = symbol.flags & SymbolFlags.ValueModule;
          return { name: alias.name, symbol, comment: isNamespace ? commentAbove(alias) : commentOf(symbol) };
        });
    const files = program.getSourceFileNames().map((file) => resolve(file));
    return use({ checker, files, commentOf, membersOf, exportsOf });
  } finally {
    api.close();
  }
}
