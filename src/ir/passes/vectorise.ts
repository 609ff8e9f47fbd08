// Loops over work items on a CPU, several at a time in vector lanes where that pays.
import { bytesOf, is64BitInteger, isInteger } from "../../core/dtype.js";
import { powerOfTwoBelow } from "../../core/shape.js";
import type { Builder } from "../builder.js";
import { COST, costOfOp } from "../cost.js";
import { type Body, bodiesOf, MAX_LANES, type Statement, type Variable, walk } from "../kernel.js";
import { splitTail } from "../loops.js";
import { prune } from "../prune.js";
import type { Value } from "../value.js";
import { type Divergence, IRREGULAR, isFatal } from "./divergence.js";
import { divergenceOf, LaneWriter } from "./lane-writer.js";

/** What it adds to move a lane out of its vector and back. */
const UNPACKING_COST = 3;
/** A guess, which makes a loop's body count for more than the code around it. */
const TURNS_PER_LOOP = 8;
/** Lanes that have finished a loop idle until the last one has. */
const IDLING = 1.5;
/** Several registers at once hide the latency of each. */
const REGISTERS = 4;
/** Vector code takes several times as long to compile, which past this size is many seconds on PoCL. */
const MAX_STATEMENTS = 2000;
/** Each open label is one more mask to combine at every branch, as in a long `switch`. */
const MAX_DEPTH = 24;

interface Costs {
  scalar: number;
  vector: number;
  widest: number;
}

function takesLanesApart(s: Value | Extract<Statement, { kind: "store" }>, divergence: Divergence): boolean {
  if (s.kind === "store") return divergence.strideOf(s.index) !== 1;
  const { op } = s.instruction;
  if (op === "load") return divergence.strideOf(s.args[0]) > 1 || divergence.strideOf(s.args[0]) < 0;
  if (op === "atomic" || op === "native" || op === "clz") return true;
  if (op === "div" || op === "rem") return isInteger(s.type);
  const [x, y] = s.args;
  if (op === "shl" || op === "shr") return divergence.strideOf(y) !== 0;
  if (op === "cast")
    return [s, x].some(({ type }) => is64BitInteger(type)) && ![s, x].every(({ type }) => isInteger(type));
  return (op === "mul" || op === "times") && is64BitInteger(s.type);
}

function addCosts(body: Body, divergence: Divergence, registerBytes: number, weight: Costs, total: Costs): void {
  for (const s of body) {
    const inner = { ...weight };
    if (s.kind === "loop") {
      inner.scalar *= TURNS_PER_LOOP;
      inner.vector *= TURNS_PER_LOOP * (divergence.parts(s.label) ? IDLING : 1);
    }
    for (const each of bodiesOf(s)) if (!isFatal(each)) addCosts(each, divergence, registerBytes, inner, total);
    if (s.kind !== "store" && (s.kind !== "value" || (s.args.length === 0 && s.instruction.op !== "native"))) continue;
    const value = s.kind === "store" ? s.value : s;
    const alone = s.kind === "store" ? 1 : costOfOp(s.instruction.op);
    // A CPU overlaps the divisions of successive items. At their full cost, some gathers ran 40% slower in vectors.
    const cost = alone === COST.division ? alone / 2 : alone;
    const varies =
      divergence.strideOf(value) === IRREGULAR || (s.kind === "store" && divergence.strideOf(s.index) !== 0);
    const bytes = Math.max(4, bytesOf(value.type));
    total.scalar += weight.scalar * cost;
    if (varies) total.widest = Math.max(total.widest, bytes);
    if (varies && takesLanesApart(s, divergence)) total.vector += weight.vector * (cost + UNPACKING_COST);
    else total.vector += (weight.vector * cost * (varies ? bytes : 2)) / registerBytes;
  }
}

const depthOf = (body: Body): number =>
  body.flatMap(bodiesOf).reduce((most, inner) => Math.max(most, 1 + depthOf(inner)), 0);

/** How many items to run at once: 1 if vectors would be no faster, or if the body has vectors of its own. */
function lanesThatPay(body: Body, item: Value, registerBytes: number): number {
  let [hasVectors, statements] = [false, 0];
  walk(body, (s) => {
    statements++;
    hasVectors ||= (s.kind === "value" && s.lanes > 1) || (s.kind === "store" && s.value.lanes > 1);
  });
  if (hasVectors || statements > MAX_STATEMENTS || depthOf(body) > MAX_DEPTH || registerBytes === 0) return 1;
  const divergence = divergenceOf(body, { lanes: 2, inputs: new Map([[item, { value: item, stride: 1 }]]) });
  const total = { scalar: 0, vector: 0, widest: 4 };
  addCosts(body, divergence, registerBytes, { scalar: 1, vector: 1, widest: 0 }, total);
  return total.vector < total.scalar ? Math.min(MAX_LANES, (REGISTERS * registerBytes) / total.widest) : 1;
}

export interface ItemLoop {
  readonly start: Value;
  readonly end: Value;
  /** If given, items from this one on are skipped, since they would only repeat what the first does. */
  readonly limit?: Value;
  /** How many items to run at once, or else the size of the registers by which to work that out. */
  readonly lanes?: number;
  readonly registerBytes?: number;
  /** Variables from outside that `build` uses. They must be the same for all items. */
  readonly shared?: ReadonlySet<Variable>;
}

/** Builds `build` for each item from `start` up to `end`. It is called once, and must have no barrier. */
export function forItems(
  b: Builder,
  { start, end, limit, lanes: given, registerBytes = 0, shared }: ItemLoop,
  build: (item: Value) => void,
): void {
  let item = start;
  const body = prune(
    b.nest(() => {
      item = b.get(b.declare("int32"));
      build(item);
    }, false),
  );
  if (body.length === 0) return;
  const most = Math.min(given ?? lanesThatPay(body, item, registerBytes), Number(end.minus(start).known ?? Infinity));
  splitTail(start, end, powerOfTwoBelow(most), (from, to, width) => {
    b.for(from, limit ? to.min(limit.max(1)) : to, width, (value) => {
      LaneWriter.write({ b, lanes: width, inputs: new Map([[item, { value, stride: 1 }]]), shared }, body);
    });
  });
}
