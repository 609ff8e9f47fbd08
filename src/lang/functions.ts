// Functions. Each call is translated in place, with its own copy of the variables.
import type { AnyNode, Function as FunctionNode, Statement } from "acorn";
import { Phi } from "./cells.js";
import type { Context, LexicalScope } from "./context.js";
import { bindEach, declare, namesIn } from "./patterns.js";
import { refuse } from "./source.js";
import { type AbstractValue, builtIn, type ObjectValue, type ResultUse, UNDEFINED } from "./values.js";

const MAX_CALL_DEPTH = 32;

/** A statement and those inside it, but not those of inner functions. */
function statementsIn(node: AnyNode): AnyNode[] {
  if (node.type === "FunctionDeclaration" || !/Statement|Declaration|SwitchCase/.test(node.type)) return [];
  const children = Object.values(node).flat();
  return [node, ...children.flatMap((child) => (child?.type ? statementsIn(child) : []))];
}

/** A name hides an outer one from the start of its block, even where it has no value yet. */
export function hoistDeclarations(cx: Context, statements: readonly Statement[]): void {
  for (const node of statements) {
    if (node.type === "FunctionDeclaration") {
      declare(cx, cx.scope, node.id).initialise(closureOf(cx, node.id.name, node, cx.scope));
    } else if (node.type === "VariableDeclaration" && node.kind !== "var") {
      for (const name of node.declarations.flatMap(({ id }) => namesIn(id))) {
        declare(cx, cx.scope, name).locked = `\`${name.name}\` is assigned before it is declared.`;
      }
    }
  }
}

export function executeAll(cx: Context, statements: readonly Statement[]): void {
  for (const statement of statements) if (cx.flow.state.reachable) cx.execute(statement);
}

function runBody(cx: Context, body: FunctionNode["body"], site: string, use: ResultUse): AbstractValue {
  if (body.type !== "BlockStatement") return cx.evaluate(body, use);
  const { flow, scope, activation } = cx;
  const nested = statementsIn(body);
  for (const node of nested) {
    if (node.type !== "VariableDeclaration" || node.kind !== "var") continue;
    const names = node.declarations.flatMap(({ id }) => namesIn(id));
    for (const name of names) if (!scope.cells.has(name.name)) declare(cx, scope, name).leaveEmpty();
  }
  hoistDeclarations(cx, body.body);
  // With no early return, the result can be anything, even an array or a function.
  if (nested.every((node) => node.type !== "ReturnStatement" || node === body.body.at(-1))) {
    let result = UNDEFINED;
    activation.onReturn = (value) => {
      result = value;
    };
    executeAll(cx, body.body);
    return result;
  }
  const phi = new Phi(cx, `${site} result`, use);
  flow.enclose("block", (end) => {
    activation.onReturn = (value) => {
      phi.put(value);
      flow.jump(end);
    };
    executeAll(cx, body.body);
    phi.put(UNDEFINED);
  });
  return phi.take();
}

export function closureOf(cx: Context, name: string, tree: FunctionNode, home: LexicalScope): ObjectValue {
  if (tree.async || tree.generator) refuse("A kernel can't await or yield. Use a plain function.");
  const closure: ObjectValue = builtIn(name, (args, site, use) => {
    const { scope, activation, inLoopTest } = cx;
    if (activation.depth >= MAX_CALL_DEPTH) refuse(`${name} calls itself, which a kernel can't do. Write a loop.`);
    cx.scope = { ...home, cells: new Map(), parent: home, path: site };
    if (tree.id && tree.type === "FunctionExpression") {
      declare(cx, cx.scope, tree.id).initialise(closure);
      cx.scope = { ...cx.scope, cells: new Map(), parent: cx.scope };
    }
    cx.activation = { depth: activation.depth + 1, use, jumps: [] };
    cx.inLoopTest = false;
    bindEach(cx, tree.params, args, "let");
    const result = runBody(cx, tree.body, site, use);
    Object.assign(cx, { scope, activation, inLoopTest });
    return result;
  });
  return closure;
}
