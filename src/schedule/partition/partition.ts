// Cuts a graph into kernels. Going from the results back, every place that reads an item is known by the time that the
// item is reached, and it is then either computed at those places or given a buffer and a kernel.

import { SHORT_LENGTH, teamSizeFor } from "../../codegen/fixed-order.js";
import { bytesOf } from "../../core/dtype.js";
import { sameShape, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { MapRule, ReduceRule, RoutineRule } from "../../graph/rule.js";
import { flatten, Index, type IndexVariable, keyOf, newVariable, ZERO } from "../../graph/symbolic.js";
import { keepsOrder, sharesFold } from "../evaluate.js";
import { type Access, Group, plainAccess } from "../group.js";
import { type Item, stepOf, variablesOf } from "../item.js";
import { tryToStage } from "../tiles/layout.js";
import { splitComponents } from "./components.js";
import { reasonToStore, sharesOf, worthRowCache } from "./recompute.js";
import { type Direction, fillsDevice, isSplit, splitReduction, spreadOf } from "./reduction.js";

/** How far back to look for a kernel of the same shape to share. */
const RECENT_GROUPS = 8;
/** A reduction inside another one's loop runs on one lane, so it must be short. */
const LONGEST_NESTED = 64;
/** Bounds the registers and local memory of a kernel's reductions. */
const MAX_STATE_BYTES = 48;
/** A routine writes its results from many places in its code, and each gets a copy of the consumers. */
const MAX_EPILOGUE = 16;

class Partition {
  readonly groups: Group[] = [];
  readonly #traits: Traits;
  readonly #accesses = new Map<Item, Map<string, Access>>();
  /** The groups that need an item's buffer itself. */
  readonly #bufferUsers = new Map<Item, Set<Group>>();
  readonly #groupIds = new Map<Group, number>();
  #branches = 0;

  constructor(traits: Traits) {
    this.#traits = traits;
  }

  place(item: Item, direction?: Direction): void {
    const { rule } = item;
    const accesses = [...(this.#accesses.get(item)?.values() ?? [])];
    const demand = item.wanted ? "asked for" : this.#bufferUsers.has(item) ? "needed in a buffer" : undefined;
    if (accesses.length === 0 && !demand) return;
    if (!rule) this.#store(item, "", accesses);
    else if (rule.kind === "routine") this.#placeRoutine(item, rule, accesses, demand);
    else if (rule.kind === "result" || (demand && (rule as MapRule).sameBytes)) this.#borrowBuffer(item, accesses);
    else if (rule.kind === "reduce" && item.isLongReduction)
      this.#placeReduction(item, rule, accesses, demand, direction);
    else {
      const reason =
        demand ?? reasonToStore(this.#traits, item, accesses, () => this.#followsRowReduction(item, accesses));
      const optional = reason && !demand && !item.wanted;
      const staged = optional && tryToStage(this.#traits, item, accesses);
      if (staged) this.#compute(item, [staged]);
      else if (optional && rule.kind === "reduce") this.#placeReduction(item, rule, accesses);
      else if (reason) this.#compute(item, [this.#giveKernel(item, reason, accesses, () => true)]);
      else this.#compute(item, accesses);
    }
  }

  #newGroup(item: Item): Group {
    const group = new Group(item.shape);
    this.#groupIds.set(group, this.groups.push(group));
    return group;
  }

  #access(item: Item, access: Access): void {
    const accesses = this.#accesses.get(item) ?? new Map<string, Access>();
    const key = `${this.#groupIds.get(access.group)} ${access.branch} ${keyOf(access.at)}`;
    const same = accesses.get(key);
    this.#accesses.set(item, accesses.set(key, same && same.count >= access.count ? same : access));
    access.group.reach(item);
  }

  #usersOf(item: Item, accesses: readonly Access[]): Set<Group> {
    return new Set([...accesses.map(({ group }) => group), ...(this.#bufferUsers.get(item) ?? [])]);
  }

  #needBuffer(item: Item, users: Iterable<Group>): void {
    this.#bufferUsers.set(item, new Set([...(this.#bufferUsers.get(item) ?? []), ...users]));
  }

  /** Gives an item a slot, which `producer` fills and all others load from. */
  #store(item: Item, reason: string, accesses: readonly Access[], producer?: Group): void {
    item.slot = { shape: item.shape, dtype: item.dtype };
    item.reason = reason;
    for (const { group, at, count } of accesses) {
      if (group === producer) continue;
      group.loads.push({ item, position: flatten(at, item.shape), count });
      group.work += count;
    }
    if (!producer) return;
    for (const user of this.#usersOf(item, accesses)) if (user !== producer) user.needs.add(producer);
  }

  /** A reshape, or a routine's later result, has no kernel: its bytes come with its input's. */
  #borrowBuffer(item: Item, accesses: readonly Access[]): void {
    this.#store(item, "", accesses);
    this.#needBuffer(item.inputs[0], this.#usersOf(item, accesses));
  }

  /** Stores an item from a kernel of its shape: one that reads it anyway, another that is free to, or a new one. */
  #giveKernel(item: Item, reason: string, accesses: readonly Access[], suits: (group: Group) => boolean): Access {
    const users = this.#usersOf(item, accesses);
    const canShare = (group: Group): boolean =>
      !group.routine &&
      sameShape(group.shape, item.shape) &&
      group.hasRoomFor(item, 1) &&
      !this.#bufferUsers.get(item)?.has(group) &&
      accesses.every((access) => access.group !== group || group.isOwnElement(access)) &&
      suits(group) &&
      [...users].every((user) => user === group || !group.dependsOn(user));
    const group = [...users, ...this.groups.slice(-RECENT_GROUPS)].find(canShare) ?? this.#newGroup(item);
    this.#store(item, reason, accesses, group);
    group.addOutput(item);
    group.work += item.size;
    return plainAccess(group, group.at, item.size);
  }

  /** Computes an item at each of its accesses. `position` is the loop of a long reduction. */
  #compute(item: Item, accesses: readonly Access[], position?: IndexVariable): void {
    const { rule } = item;
    for (const group of new Set(accesses.map((access) => access.group))) {
      group.addMember(item, accesses.filter((access) => access.group === group).length);
    }
    const rowCached = worthRowCache(item, accesses);
    for (const access of accesses) {
      const { group } = access;
      if (rowCached) group.rowCached.add(item);
      let inner: Access = rowCached ? { ...access, behindRowCache: true } : access;
      if (rule?.kind === "reduce") {
        const loop = position ?? newVariable(0, rule.length - 1);
        inner = { ...inner, count: access.count * (rule.chunk ?? rule.length), loops: [...access.loops, loop] };
      }
      const { reads, indices } = stepOf(
        item,
        access.at,
        rule?.kind === "reduce" ? Index.of(inner.loops.at(-1) ?? 0) : ZERO,
      );
      group.indices.push(...indices);
      group.work += inner.count * item.ownCost;
      const shares = rule?.kind === "choose" ? sharesOf(rule.choose(access.at, item.offsets).bounds) : undefined;
      for (const [k, { input, at }] of reads.entries()) {
        const branch = shares && { branch: `${++this.#branches}`, count: inner.count * shares[k] };
        this.#access(item.inputs[input], { ...inner, at, ...branch });
      }
    }
  }

  /** `direction` is given for the first stage of a reduction that was split. */
  #placeReduction(item: Item, rule: ReduceRule, accesses: Access[], demand?: string, direction?: Direction): void {
    const nested = ({ at, loops }: Access): boolean =>
      at.some((index) => loops.some((loop) => index.variables().has(loop)));
    const needsTeam = this.#teamOf(rule) !== undefined;
    const short = !needsTeam && (rule.length <= LONGEST_NESTED || item.fitsRegisters);
    if (!demand && short && accesses.length === 1 && nested(accesses[0])) {
      if (accesses[0].count <= item.size && accesses[0].group.hasRoomFor(item, 1)) {
        this.#compute(item, accesses);
        return;
      }
    }
    const components = direction ? [] : splitComponents(item, rule);
    if (components.length > 0) {
      // Its components end with the plan, so a later read would go through all the pairs again.
      item.wanted = true;
      this.#compute(item, [this.#giveKernel(item, demand ?? "a reduction over pairs", accesses, () => true)]);
      for (const component of components) {
        this.#needBuffer(component, []);
        this.place(component);
      }
      return;
    }
    const spread = direction ? { direction } : spreadOf(this.#traits, item, rule);
    if (isSplit(spread, rule)) {
      const firstStage = splitReduction(item, rule, spread);
      for (const partial of firstStage) this.#needBuffer(partial, []);
      // Fused, the second stage would set the order in which a far larger consumer goes through memory.
      if (accesses.some(({ count }) => count > item.size)) this.#needBuffer(item, []);
      this.place(item);
      // What was dealt out in turn is an ordinary wide reduction, which may be split again.
      for (const partial of firstStage) this.place(partial, spread.interleave ? undefined : spread.direction);
      return;
    }
    const [only] = accesses;
    const fused =
      !demand && accesses.length === 1 && !item.computedBefore && this.#fitsRows(rule, only, spread.direction, item);
    const suits = (group: Group): boolean =>
      this.#fitsRows(rule, plainAccess(group, group.at, item.size), spread.direction, item);
    const reason = direction
      ? "the first stage of a long reduction"
      : (demand ?? "a reduction that is not read row by row");
    this.#addToPass(item, rule, fused ? only : this.#giveKernel(item, reason, accesses, suits), spread.direction);
  }

  /** The size of the team that a reduction needs on a GPU for its fixed order, if it does. */
  #teamOf(rule: ReduceRule): number | undefined {
    const needsTeam = this.#traits.schedule === "gpu" && keepsOrder(rule) && rule.length > SHORT_LENGTH;
    return needsTeam ? teamSizeFor(this.#traits, rule.length) : undefined;
  }

  /** Whether a kernel can work out a reduction once for each of its rows, ahead of the places that read it. */
  #fitsRows(rule: ReduceRule, access: Access, direction: Direction, item: Item): boolean {
    const { group } = access;
    const axes = rowAxesOf(access);
    if (!axes || access.branch !== "" || group.routine || group.stages.length > 0 || !group.hasRoomFor(item, 1))
      return false;
    const rows = sizeOf(axes.map((axis) => group.shape[axis]));
    const longestLoop = Math.max(rule.chunk ?? rule.length, sizeOf(group.shape) / rows);
    const asOnItsOwn = rows === item.size && rows === sizeOf(group.shape);
    if (rows > item.size || (!asOnItsOwn && !fillsDevice(this.#traits, direction, rows, longestLoop))) return false;
    if (!group.rows) return true;
    const all = [item, ...group.rows.passes.flatMap(({ reductions }) => reductions.map(({ item }) => item))];
    if (new Set(all.flatMap((each) => this.#teamOf(each.rule as ReduceRule) ?? [])).size > 1) return false;
    const stateBytes = all
      .filter((x, k) => all.findIndex((y) => sharesFold(x, y)) === k)
      .flatMap((each) => (each.rule as ReduceRule).reducer.types)
      .reduce((sum, type) => sum + bytesOf(type), 0);
    return sameShape(group.rows.axes, axes) && group.rows.direction === direction && stateBytes <= MAX_STATE_BYTES;
  }

  /** Whether an item is a function of a reduction that will be worked out once for each row of the one kernel that reads it. */
  #followsRowReduction({ reduction, size }: Item, accesses: readonly Access[]): boolean {
    if (reduction?.rule?.kind !== "reduce" || reduction.size !== size || accesses.length > 1) return false;
    const spread = spreadOf(this.#traits, reduction, reduction.rule);
    return !isSplit(spread, reduction.rule) && this.#fitsRows(reduction.rule, accesses[0], spread.direction, reduction);
  }

  #addToPass(item: Item, { length, chunk }: ReduceRule, access: Access, direction: Direction): void {
    const { group, at } = access;
    group.rows ??= { axes: rowAxesOf(access) ?? [], direction, passes: [] };
    const { passes, axes } = group.rows;
    let pass = passes.find((other) => other.level === item.level && other.length === length && other.chunk === chunk);
    if (!pass) {
      pass = { level: item.level, length, chunk, position: newVariable(0, length - 1), reductions: [] };
      passes.push(pass);
    }
    pass.reductions.push({ item, at });
    const count = sizeOf(axes.map((axis) => group.shape[axis]));
    this.#compute(item, [plainAccess(group, at, count)], pass.position);
  }

  #placeRoutine(item: Item, rule: RoutineRule, accesses: readonly Access[], demand?: string): void {
    const consumer = accesses[0]?.group;
    const streams =
      rule.streams &&
      item.siblings.length === 0 &&
      !demand &&
      !item.computedBefore &&
      accesses.every((access) => access.group === consumer && consumer.isOwnElement(access)) &&
      sameShape(consumer.shape, item.shape) &&
      !consumer.routine &&
      !consumer.rows &&
      consumer.stages.length === 0 &&
      consumer.members.size <= MAX_EPILOGUE &&
      consumer.hasRoomFor(item, 1);
    const group = streams ? consumer : this.#newGroup(item);
    group.routine = item;
    group.addMember(item, 1);
    if (!streams) {
      this.#store(item, demand ?? "the result of a routine", accesses, group);
      group.addOutput(item);
    }
    item.inputs.forEach((input, position) => {
      const reads = rule.readCounts?.[position] ?? 0;
      const at = variablesOf(input.shape).map(Index.of);
      if (reads === 0) this.#needBuffer(input, [group]);
      else this.#access(input, { group, at, count: reads * input.size, branch: `${++this.#branches}`, loops: [] });
    });
  }
}

/** The group's axes that an access moves with, or undefined if it also moves with a loop or with data. */
function rowAxesOf({ group, at }: Access): number[] | undefined {
  const variables = new Set<IndexVariable>();
  for (const index of at) index.variables(variables);
  const axes = [...variables].filter(({ order }) => order > 0).map((variable) => group.variables.indexOf(variable));
  return axes.includes(-1) ? undefined : axes.sort((a, b) => a - b);
}

/** The kernels for the wanted items, each after those that it needs. */
export function partition(traits: Traits, items: readonly Item[]): Group[] {
  const state = new Partition(traits);
  for (const item of items.toReversed()) state.place(item);
  const ordered = new Set<Group>();
  const add = (group: Group): void => {
    if (ordered.has(group)) return;
    for (const need of group.needs) add(need);
    ordered.add(group);
  };
  for (const group of state.groups.toReversed()) add(group);
  return [...ordered];
}
