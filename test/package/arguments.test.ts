// No public function drops an argument in silence. The functions, and how many arguments each takes, come from the
// published declarations, so a new function fails here until support/sample-calls.ts has a call of it.
import { SignatureKind, SymbolFlags } from "typescript/sync";
import { expect, test } from "vitest";
import { ENTRIES, withDeclarations } from "../../scripts/declarations.js";
import * as cl from "../../src/index.js";
import * as mpi from "../../src/mpi/index.js";
import { embedded, onDevices } from "../support/devices.js";
import { temporaryFolder } from "../support/files.js";
import { OPTIONS, RECEIVERS, sampleCalls } from "../support/sample-calls.js";

/** These can't end on the embedded device alone: they need OpenCL, or another rank. */
const NEEDS_MORE = /^(Operation\.|Program\.|World\.(send|receive))/;

const samples = sampleCalls(temporaryFolder());
const receivers = { ...RECEIVERS, World: mpi.world };

const functions = withDeclarations(({ checker, exportsOf, membersOf }) => {
  function describeFunction(owner, name, symbol) {
    const signatures = checker.getSignaturesOfType(checker.getTypeOfSymbol(symbol), SignatureKind.Call);
    const lists = signatures.map((each) => each.getParameters());
    const isVariadic = lists.flat().some((parameter) => parameter.valueDeclaration?.resolve().dotDotDotToken);
    const arity = Math.max(...lists.map(({ length }) => length));
    return lists.length > 0 ? [{ label: `${owner}.${name}`, owner, name, arity, isVariadic }] : [];
  }
  const methodsOf = (owner, symbol) =>
    membersOf(symbol)
      .filter((member) => /^[a-z]/.test(member.name) && member.getParent()?.name === owner)
      .flatMap((member) => describeFunction(owner, member.name, member));
  const functionsOf = (owner, module) =>
    exportsOf(module).flatMap(({ name, symbol }) => {
      if (symbol.flags & SymbolFlags.ValueModule) return functionsOf(`${owner}.${name}`, symbol);
      if (symbol.flags & SymbolFlags.Class) return methodsOf(name, symbol);
      return symbol.flags & SymbolFlags.Value ? describeFunction(owner, name, symbol) : [];
    });
  return [...functionsOf("cl", ENTRIES.main), ...functionsOf("mpi", ENTRIES.mpi)];
});

/** A fresh receiver and arguments. */
function sampleOf({ label, owner, name }) {
  if (owner === "NDArray" && name in cl) {
    const [receiver, ...args] = samples[`cl.${name}`]();
    return { receiver, args };
  }
  expect(samples, "support/sample-calls.ts needs a call of it").toHaveProperty([label]);
  const receiver = receivers[owner]?.() ?? owner.split(".").reduce((object, key) => object[key], { cl, mpi });
  return { receiver, args: samples[label]() };
}

async function call(fn, change) {
  const { receiver, args } = sampleOf(fn);
  await receiver[fn.name](...change(args));
}

async function expectRefusals(fn) {
  // Where any number of arguments is right, only one that fits nowhere is too many.
  const extra = fn.isVariadic ? Symbol("extra") : 7;
  // What follows an index is an index too.
  const kind = fn.name === "get" ? cl.IndexError : TypeError;
  await expect(call(fn, (args) => [...args, extra])).rejects.toThrow(kind);
  const withOption = call(fn, (args) => [...args.filter((each) => each !== OPTIONS), { unknownOption: 1 }]);
  await expect(withOption).rejects.toThrow(kind);
  if (sampleOf(fn).args.includes(OPTIONS)) await expect(withOption).rejects.toThrow("unknownOption");
}

test("the declarations have every function and method that there is, and every sample is used", () => {
  const labels = functions.map(({ label }) => label);
  const names = Object.entries(cl).flatMap(([name, value]) =>
    /^[a-z]/.test(name) && value instanceof Function ? name : [],
  );
  const methods = names.filter((name) => name in cl.NDArray.prototype).map((name) => `NDArray.${name}`);
  const wanted = [...names.map((name) => `cl.${name}`), ...methods, ...Object.keys(samples)];
  expect(wanted.filter((label) => !labels.includes(label))).toEqual([]);
});

onDevices([embedded], () => {
  for (const fn of functions) {
    test(`the sample of ${fn.label} is right, and gives every parameter`, async () => {
      if (!fn.isVariadic) expect(sampleOf(fn).args).toHaveLength(fn.arity);
      if (!NEEDS_MORE.test(fn.label)) await call(fn, (args) => args);
    });

    test(`${fn.label} refuses one argument too many, and an unknown option`, () => expectRefusals(fn));
  }
});
