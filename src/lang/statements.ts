// How each kind of statement is translated.
import type * as Syntax from "acorn";
import { loadElement } from "./arrays.js";
import { Cell } from "./cells.js";
import { type Context, inBlock, type Jumps } from "./context.js";
import { test } from "./expressions.js";
import type { JumpTarget } from "./flow.js";
import { executeAll, hoistDeclarations } from "./functions.js";
import { arithmetic, compareIntegers, intConstant } from "./integers.js";
import { buildLoop } from "./loops.js";
import { not } from "./numbers.js";
import { strictlyEqual } from "./operators.js";
import { type BindingKind, bind, declare } from "./patterns.js";
import { refuse } from "./source.js";
import { elementsOf } from "./tuples.js";
import { type AbstractValue, type Bool, type Int, type Tuple, UNDEFINED } from "./values.js";

type Labels = readonly string[];
type Handlers = {
  readonly [Node in Syntax.Statement as Node["type"]]?: (cx: Context, node: Node, labels: Labels) => void;
};

function withJumps(cx: Context, jumps: Jumps, build: () => void): void {
  cx.activation.jumps.push(jumps);
  build();
  cx.activation.jumps.pop();
}

function loopBody(cx: Context, body: Syntax.Statement, labels: Labels, onBreak: JumpTarget): void {
  cx.flow.enclose("block", (onContinue) =>
    withJumps(cx, { labels, breakable: true, onBreak, onContinue }, () => cx.execute(body)),
  );
}

const jumpIf = ({ flow }: Context, condition: Bool, target: JumpTarget): void =>
  flow.branch(condition, () => flow.jump(target));

function exitUnless(cx: Context, node: Syntax.Expression | null | undefined, exit: JumpTarget): void {
  if (!node || !cx.flow.state.reachable) return;
  cx.inLoopTest = true;
  const condition = test(cx, node);
  cx.inLoopTest = false;
  jumpIf(cx, not(condition), exit);
}

function testFirst(cx: Context, node: Syntax.ForStatement | Syntax.WhileStatement, labels: Labels): void {
  buildLoop(cx, cx.keyOf(node), (exit) => {
    exitUnless(cx, node.test, exit);
    if (cx.flow.state.reachable) loopBody(cx, node.body, labels, exit);
    if ("update" in node && node.update && cx.flow.state.reachable) cx.evaluate(node.update, "effect");
  });
}

const bindingOf = ({ kind }: Syntax.VariableDeclaration): BindingKind =>
  kind === "const" || kind === "let" || kind === "var"
    ? kind
    : refuse("A kernel has nothing to dispose of. Use const.");

function forOf(cx: Context, node: Syntax.ForOfStatement, labels: Labels): void {
  const { left } = node;
  const iterate = (item: AbstractValue, exit: JumpTarget): void => {
    if (left.type === "VariableDeclaration") bind(cx, left.declarations[0].id, item, bindingOf(left));
    else bind(cx, left, item, "assign");
    loopBody(cx, node.body, labels, exit);
  };
  const list = cx.evaluate(node.right);
  if (list.kind !== "array") {
    elementsOf(list, "for...of");
    cx.flow.enclose("block", (exit) => {
      for (const [at, cell] of (list as Tuple).cells.entries()) {
        if (cx.flow.state.reachable) inBlock(cx, () => iterate(cell.read(), exit), `#${node.start}.${at}`);
      }
    });
    return;
  }
  const counter = new Cell(cx, `${cx.keyOf(node)} counter`, "The counter");
  counter.write(intConstant(cx, 0));
  buildLoop(cx, cx.keyOf(node), (exit) => {
    const at = counter.read() as Int;
    jumpIf(cx, not(compareIntegers(cx, "lt", at, list.length)), exit);
    counter.write(arithmetic(cx, "plus", at, intConstant(cx, 1)));
    inBlock(cx, () => iterate(loadElement(cx, list, at), exit));
  });
}

/** One block for each case, the first innermost. The tests jump to the end of a block, where its case's body starts. */
function switchOn(cx: Context, { discriminant, cases }: Syntax.SwitchStatement, labels: Labels): void {
  const { flow } = cx;
  const subject = cx.evaluate(discriminant);
  const statements = cases.flatMap(({ consequent }) => consequent);
  const starts: JumpTarget[] = [];
  const upTo = (last: number, onBreak: JumpTarget): void => {
    if (last >= 0) {
      flow.enclose("block", (start) => {
        starts[last] = start;
        upTo(last - 1, onBreak);
      });
      executeAll(cx, cases[last].consequent);
      return;
    }
    cases.forEach((clause, at) => {
      if (clause.test) jumpIf(cx, strictlyEqual(cx, subject, cx.evaluate(clause.test)), starts[at]);
    });
    flow.jump(starts[cases.findIndex((clause) => !clause.test)] ?? onBreak);
  };
  inBlock(cx, () =>
    flow.enclose("block", (onBreak) => {
      hoistDeclarations(cx, statements);
      withJumps(cx, { labels, breakable: true, onBreak }, () => upTo(cases.length - 1, onBreak));
    }),
  );
}

function jump(cx: Context, { type, label }: Syntax.BreakStatement | Syntax.ContinueStatement): void {
  const breaks = type === "BreakStatement";
  const found = cx.activation.jumps.findLast((jumps) =>
    label ? jumps.labels.includes(label.name) : breaks ? jumps.breakable : jumps.onContinue,
  ) as Required<Jumps>;
  cx.flow.jump(breaks ? found.onBreak : found.onContinue);
}

const nothing = (): void => {};

export const STATEMENTS: Handlers = {
  EmptyStatement: nothing,
  DebuggerStatement: nothing,
  FunctionDeclaration: nothing,
  ExpressionStatement: (cx, { expression, directive }) => {
    if (directive === undefined) cx.evaluate(expression, "effect");
  },
  BlockStatement: (cx, { body }) =>
    inBlock(cx, () => {
      hoistDeclarations(cx, body);
      executeAll(cx, body);
    }),
  VariableDeclaration: (cx, node) => {
    for (const { id, init } of node.declarations) {
      if (init) bind(cx, id, cx.evaluate(init), bindingOf(node));
      else if (node.kind !== "var") declare(cx, cx.scope, id as Syntax.Identifier).leaveEmpty();
    }
  },
  IfStatement: (cx, { test: condition, consequent, alternate }) =>
    cx.flow.branch(
      test(cx, condition),
      () => cx.execute(consequent),
      () => alternate && cx.execute(alternate),
    ),
  SwitchStatement: switchOn,
  ForStatement: (cx, node, labels) =>
    inBlock(cx, () => {
      if (node.init?.type === "VariableDeclaration") cx.execute(node.init);
      else if (node.init) cx.evaluate(node.init, "effect");
      testFirst(cx, node, labels);
    }),
  WhileStatement: testFirst,
  DoWhileStatement: (cx, node, labels) =>
    buildLoop(cx, cx.keyOf(node), (exit) => {
      loopBody(cx, node.body, labels, exit);
      exitUnless(cx, node.test, exit);
    }),
  ForOfStatement: forOf,
  ForInStatement: () =>
    refuse("for...in gives strings, which a kernel hasn't. Count instead: for (let i = 0; i < n; i++)."),
  LabeledStatement: (cx, { label, body }, outer) => {
    const labels = [...outer, label.name];
    if (/^(For|While|DoWhile|Labeled)/.test(body.type)) cx.execute(body, labels);
    else
      cx.flow.enclose("block", (onBreak) =>
        withJumps(cx, { labels, breakable: false, onBreak }, () => cx.execute(body)),
      );
  },
  BreakStatement: jump,
  ContinueStatement: jump,
  ReturnStatement: (cx, { argument }) => {
    const { onReturn, use } = cx.activation;
    onReturn?.(argument ? cx.evaluate(argument, use) : UNDEFINED);
  },
  ThrowStatement: () => refuse("A kernel can't throw. Write a flag to an array, and return."),
  TryStatement: () => refuse("A kernel has nothing to catch. Test the values with `if` instead."),
};
