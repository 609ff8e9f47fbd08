// The state of one round of translation. The handlers of syntax nodes reach each other through it.

import type { Expression, Node, Statement } from "acorn";
import type { FloatDType } from "../core/dtype.js";
import type { Builder } from "../ir/builder.js";
import type { Value } from "../ir/value.js";
import type { Cell } from "./cells.js";
import type { Checks } from "./checks.js";
import type { Facts } from "./facts.js";
import type { Flow, JumpTarget } from "./flow.js";
import type { Inputs } from "./inputs.js";
import type { Owner } from "./outer-names.js";
import type { Precision } from "./precision.js";
import type { ValueRange } from "./ranges.js";
import type { Place, Source } from "./source.js";
import type { OuterNames } from "./uses.js";
import type { AbstractValue, ResultUse } from "./values.js";

export interface Settings {
  /** Starts every message, as in `kernel "blur"`. */
  readonly subject: string;
  readonly source: Source;
  readonly outerNames: OuterNames;
  readonly float: FloatDType;
  readonly boundsCheck: boolean;
  /** Whether calls of `console` are let through, because the function itself is what will run. */
  readonly debugging: boolean;
}

/** The names of one block. */
export interface LexicalScope {
  readonly cells: Map<string, Cell>;
  readonly parent: LexicalScope | undefined;
  readonly source: Source;
  readonly owner: Owner;
  /** The chain of calls that led here. Functions are inlined, and each copy has its own facts. */
  readonly path: string;
}

/** Where `break` and `continue` lead, for one statement and its labels. */
export interface Jumps {
  readonly labels: readonly string[];
  /** Whether a `break` with no label ends this statement. */
  readonly breakable: boolean;
  readonly onBreak: JumpTarget;
  readonly onContinue?: JumpTarget;
}

/** One inlined call. */
export interface Activation {
  readonly depth: number;
  readonly use: ResultUse;
  readonly jumps: Jumps[];
  onReturn?: (value: AbstractValue) => void;
}

export interface Context {
  readonly b: Builder;
  readonly settings: Settings;
  readonly facts: Facts;
  readonly flow: Flow;
  readonly checks: Checks;
  readonly inputs: Inputs;
  readonly precision: Precision;
  /** The node being translated, for messages. */
  place: Place;
  scope: LexicalScope;
  activation: Activation;
  /** Whether a loop's test is being translated. */
  inLoopTest: boolean;
  /** In `cl.map`: whether an element of a 64-bit integer array has lost digits on its way to being a number. */
  hasRoundedOperand?: Value;

  evaluate(node: Expression, use?: ResultUse): AbstractValue;
  execute(node: Statement, labels?: readonly string[]): void;
  /** Names a node in this copy of its function. */
  keyOf(node: Node): string;
  /** Value numbering: equal descriptions give the same id, and no description gives a new one. */
  idOf(description?: string): number;
  /** Whether the code may rely on `inner` lying within `outer`. If so, that becomes a guard on later launches. */
  proves(inner: ValueRange, outer: ValueRange): boolean;
}

/** Translates with a new block of names, and with `suffix`, as a copy of its own. */
export function inBlock<T>(cx: Context, translate: () => T, suffix = ""): T {
  const parent = cx.scope;
  cx.scope = { ...parent, cells: new Map(), parent, path: parent.path + suffix };
  const result = translate();
  cx.scope = parent;
  return result;
}

export function lookUp(scope: LexicalScope | undefined, name: string): Cell | undefined {
  return scope && (scope.cells.get(name) ?? lookUp(scope.parent, name));
}
