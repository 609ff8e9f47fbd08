// Prints docs/reference.md from the built declarations. Fails if a public name has no comment for an editor to show.
import { SignatureKind, SymbolFlags } from "typescript/sync";
import { ENTRIES, withDeclarations } from "./declarations.js";

/** Each name goes under the first heading that matches the path of its file. */
const TOPICS = {
  "Making and moving arrays": /numpy\/(creation|like|upload)|array\/fill/,
  "Reading results": /numpy\/download|device\/event/,
  "Element-wise": /numpy\/(elementwise|choosing|formulas|logic)/,
  Indexing: /numpy\/(indexing|assign|places|scatter)|array\/selection/,
  Shapes: /numpy\/(shapes|axes|joining|repeating|pieces|padding)/,
  "Reductions and scans": /numpy\/(reductions|cumulative)|array\/reduced/,
  Statistics: /numpy\/(statistics|skipping)/,
  "Order and counts": /numpy\/(sort|sets|quantile|histogram)/,
  Products: /numpy\/(products|contractions|einsum)/,
  "Samples and polynomials": /numpy\/calculus|linalg\/polyfit/,
  Dtypes: /numpy\/dtypes/,
  Files: /io\//,
  "Memory and explaining": /numpy\/(memory|explain)/,
  Kernels: /kernel\/|device\/native/,
  "Devices and measuring": /numpy\/devices|device\//,
  "Other functions": /numpy\//,
  Errors: /core\/errors/,
  "Arrays and their types": /./,
};

const INTRODUCTION = `# Reference

Every public name, with the comment that an editor shows for it. \`npm run reference\` writes this page from the source.

\`a.sum({ axis, keepDims })\` is a method of \`NDArray\`, and also the function \`cl.sum(a, { axis, keepDims })\`. The names
in braces are the options.`;

const pathOf = ({ declarations }) => declarations[0]?.path.split("/dist/").slice(1).at(-1) ?? "";
const inSourceOrder = (a, b) =>
  pathOf(a).localeCompare(pathOf(b), "en") || a.declarations[0].index - b.declarations[0].index;
const cell = (text) => text.replace(/\s+/g, " ").replaceAll("|", "\\|");
const table = (rows) => ["| name | what it is |", "| --- | --- |", ...rows].join("\n");

withDeclarations(({ checker, commentOf, membersOf, exportsOf }) => {
  const main = exportsOf(ENTRIES.main);
  const methods = new Map(
    membersOf(main.find(({ name }) => name === "NDArray").symbol).map((each) => [each.name, each]),
  );
  const typeOf = (symbol) => checker.getNonNullableType(checker.getTypeOfSymbol(symbol));

  function parameter(symbol) {
    const { dotDotDotToken, questionToken } = symbol.valueDeclaration?.resolve() ?? {};
    // The compiler makes up a name for options that a function takes apart.
    const isOptions = /^(options|__\d+|rest_\d+)$/.test(symbol.name) && !dotDotDotToken;
    const options = isOptions ? checker.getPropertiesOfType(typeOf(symbol)) : [];
    if (options.length > 0) return `{ ${options.map(({ name }) => name).join(", ")} }`;
    return `${dotDotDotToken ? "..." : ""}${symbol.name}${questionToken ? "?" : ""}`;
  }

  /** A function's parameters, from its last and most general overload. Nothing for any other symbol. */
  function parameters(symbol, skipped = 0) {
    const signature =
      symbol.flags & SymbolFlags.Value && checker.getSignaturesOfType(typeOf(symbol), SignatureKind.Call).at(-1);
    if (!signature) return "";
    const list = signature.getParameters().map(parameter);
    return `(${list.slice(list[0]?.startsWith("...") ? 0 : skipped).join(", ")})`;
  }

  function required(label, comment) {
    if (!comment) {
      console.error(`${label} has no comment.`);
      process.exitCode = 1;
    }
    return cell(comment);
  }

  const row = (label, comment) => `| \`${cell(label)}\` | ${required(label, comment)} |`;

  /** A class lists all its members, and an interface those that need more than their names. */
  function memberRows(owner, symbol) {
    if (!(symbol.flags & (SymbolFlags.Class | SymbolFlags.Interface)) || owner.endsWith("Error")) return [];
    return membersOf(symbol)
      .filter((member) => /^[a-z]/.test(member.name) && (symbol.flags & SymbolFlags.Class || commentOf(member)))
      .filter((member) => member.getParent()?.name === symbol.name || owner === "WorkItem")
      .filter((member) => owner !== "NDArray" || !main.some(({ name }) => name === member.name))
      .map((member) => row(`${owner}.${member.name}${parameters(member)}`, commentOf(member)));
  }

  function rows({ name, symbol, comment }, prefix) {
    const method = prefix === "cl." && methods.get(name);
    if (method) return [row(`a.${name}${parameters(symbol, 1)}`, commentOf(method) && comment)];
    const label = symbol.flags & SymbolFlags.Value ? `${prefix}${name}${parameters(symbol)}` : `type ${name}`;
    return [row(label, comment), ...memberRows(name, symbol)];
  }

  const isType = ({ symbol }) => Number(!(symbol.flags & SymbolFlags.Value));
  function section(heading, entries, prefix, introduction = []) {
    const sorted = entries.toSorted((a, b) => isType(a) - isType(b) || inSourceOrder(a.symbol, b.symbol));
    const body = table(sorted.flatMap((entry) => rows(entry, prefix)));
    return entries.length > 0 ? [`## ${heading}`, introduction, body].flat() : [];
  }

  const isNamespace = ({ symbol }) => symbol.flags & SymbolFlags.ValueModule;
  const topicOf = ({ symbol }) => Object.keys(TOPICS).find((heading) => TOPICS[heading].test(pathOf(symbol)));
  const namesIn = (topic) => main.filter((entry) => !isNamespace(entry) && topicOf(entry) === topic);
  const namespace = ({ name, symbol, comment }) =>
    section(`cl.${name}`, exportsOf(symbol), `cl.${name}.`, required(`cl.${name}`, comment));
  const sections = [
    ...Object.keys(TOPICS).flatMap((topic) => section(topic, namesIn(topic), "cl.")),
    ...main.filter(isNamespace).flatMap(namespace),
    ...section("clarray/mpi", exportsOf(ENTRIES.mpi), ""),
  ];
  console.log([INTRODUCTION, ...sections].join("\n\n"));
});
