// Cuts a graph into kernels. It walks from the results back, so on reaching a node it knows every place that reads it.
// The node is then either computed at those places, or given a buffer and a kernel that fills it.

import { SHORT_LENGTH, teamSizeFor } from "../../codegen/fixed-order.js";
import { bytesOf } from "../../core/dtype.js";
import { sameShape, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { MapRule, ReduceRule, RoutineRule } from "../../graph/rule.js";
import { flatten, Index, type IndexVariable, keyOf, newVariable, ZERO } from "../../graph/symbolic.js";
import { canSharePass, needsOwnLanes } from "../choose/order.js";
import { type Direction, fillsDevice, isSplit, type Spread, spreadOf } from "../choose/reduction.js";
import { ownSharingOf } from "../choose/rows.js";
import { tryToStage } from "../choose/tile.js";
import { FUSION, REDUCTION } from "../choose/tuning.js";
import { type Access, FusionGroup, lengthsOf, plainAccess, type RowPass } from "../group.js";
import { isLargeAndRounds, keepsOrder, readsOf, type ScheduleNode, sharesFold, variablesOf } from "../node.js";
import { reasonToStore, sharesOf, worthRowCache } from "./recompute.js";
import { splitComponents, splitReduction } from "./split.js";

class Partition {
  readonly groups: FusionGroup[] = [];
  readonly #traits: Traits;
  readonly #accesses = new Map<ScheduleNode, Map<string, Access>>();
  /** The groups that need a node's buffer itself. */
  readonly #bufferUsers = new Map<ScheduleNode, Set<FusionGroup>>();
  readonly #groupIds = new Map<FusionGroup, number>();
  #branches = 0;

  constructor(traits: Traits) {
    this.#traits = traits;
  }

  place(node: ScheduleNode, direction?: Direction): void {
    const { rule } = node;
    const accesses = [...(this.#accesses.get(node)?.values() ?? [])];
    const demand = node.wanted ? "asked for" : this.#bufferUsers.has(node) ? "needed in a buffer" : undefined;
    if (accesses.length === 0 && !demand) return;
    if (!rule) this.#store(node, "", accesses);
    else if (rule.kind === "routine") this.#placeRoutine(node, rule, accesses, demand);
    else if (rule.kind === "result" || ((rule as MapRule).sameBytes && (demand || this.#splitsElements(node))))
      this.#borrowBuffer(node, accesses);
    else if (rule.kind === "reduce" && node.isLongReduction)
      this.#placeReduction(node, rule, accesses, demand, direction);
    else {
      const reason =
        demand ?? reasonToStore(this.#traits, node, accesses, () => this.#followsRowReduction(node, accesses));
      const optional = reason && !demand && !node.wanted;
      const staged = optional && tryToStage(this.#traits, node, accesses);
      if (staged) this.#compute(node, [staged]);
      else if (optional && rule.kind === "reduce") this.#placeReduction(node, rule, accesses);
      else if (reason) this.#compute(node, [this.#giveKernel(node, reason, accesses, () => true)]);
      else this.#compute(node, accesses);
    }
  }

  /** On a CPU, picking each piece out of a wider element costs far more than loading it as it lies. */
  #splitsElements({ dtype, size, inputs: [input] }: ScheduleNode): boolean {
    const isWorthBuffer = !input.rule || size >= FUSION.splitFromSize;
    return this.#traits.schedule === "cpu" && bytesOf(dtype) < bytesOf(input.dtype) && isWorthBuffer;
  }

  #newGroup(node: ScheduleNode): FusionGroup {
    const group = new FusionGroup(node.shape);
    this.#groupIds.set(group, this.groups.push(group));
    return group;
  }

  #access(node: ScheduleNode, access: Access): void {
    const accesses = this.#accesses.get(node) ?? new Map<string, Access>();
    const key = `${this.#groupIds.get(access.group)} ${access.branch} ${keyOf(access.at)}`;
    const same = accesses.get(key);
    this.#accesses.set(node, accesses.set(key, same && same.count >= access.count ? same : access));
    access.group.reach(node);
  }

  #usersOf(node: ScheduleNode, accesses: readonly Access[]): Set<FusionGroup> {
    return new Set([...accesses.map(({ group }) => group), ...(this.#bufferUsers.get(node) ?? [])]);
  }

  #needBuffer(node: ScheduleNode, users: Iterable<FusionGroup>): void {
    this.#bufferUsers.set(node, new Set([...(this.#bufferUsers.get(node) ?? []), ...users]));
  }

  /** Gives a node a slot, which `producer` fills and all others load from. */
  #store(node: ScheduleNode, reason: string, accesses: readonly Access[], producer?: FusionGroup): void {
    node.slot = { shape: node.shape, dtype: node.dtype };
    node.reason = reason;
    for (const { group, at, count } of accesses) {
      if (group === producer) continue;
      group.loads.push({ node, position: flatten(at, node.shape), count });
      group.work += count;
    }
    if (!producer) return;
    for (const user of this.#usersOf(node, accesses)) if (user !== producer) user.needs.add(producer);
  }

  /** A reshape, or a routine's later result, has no kernel: its bytes come with its input's. */
  #borrowBuffer(node: ScheduleNode, accesses: readonly Access[]): void {
    this.#store(node, "", accesses);
    this.#needBuffer(node.inputs[0], this.#usersOf(node, accesses));
  }

  /** Stores a node from a kernel of its shape: one that reads it anyway, a recent one that makes no cycle, or a new one. */
  #giveKernel(
    node: ScheduleNode,
    reason: string,
    accesses: readonly Access[],
    suits: (group: FusionGroup) => boolean,
  ): Access {
    const users = this.#usersOf(node, accesses);
    const canShare = (group: FusionGroup): boolean =>
      !group.routine &&
      sameShape(group.shape, node.shape) &&
      group.hasRoomFor(node, 1) &&
      !this.#bufferUsers.get(node)?.has(group) &&
      accesses.every((access) => access.group !== group || group.isOwnElement(access)) &&
      suits(group) &&
      [...users].every((user) => user === group || !group.dependsOn(user));
    const group = [...users, ...this.groups.slice(-FUSION.recentGroups)].find(canShare) ?? this.#newGroup(node);
    this.#store(node, reason, accesses, group);
    group.addOutput(node);
    group.work += node.size;
    return plainAccess(group, group.at, node.size);
  }

  /** Computes a node at each of its accesses. `position` is the loop of a long reduction. */
  #compute(node: ScheduleNode, accesses: readonly Access[], position?: IndexVariable): void {
    const { rule } = node;
    for (const group of new Set(accesses.map((access) => access.group))) {
      group.addMember(node, accesses.filter((access) => access.group === group).length);
    }
    const rowCached = worthRowCache(node, accesses);
    for (const access of accesses) {
      const { group } = access;
      if (rowCached) group.rowCached.add(node);
      let inner: Access = rowCached ? { ...access, behindRowCache: true } : access;
      if (rule?.kind === "reduce") {
        const loop = position ?? newVariable(0, rule.length - 1);
        inner = { ...inner, count: access.count * (rule.chunk ?? rule.length), loops: [...access.loops, loop] };
      }
      const step = rule?.kind === "reduce" ? Index.of(inner.loops.at(-1) ?? 0) : ZERO;
      const { reads, indices } = readsOf(node, access.at, step);
      group.indices.push(...indices);
      group.work += inner.count * node.ownCost;
      const shares = rule?.kind === "choose" ? sharesOf(rule.choose(access.at, node.offsets).bounds) : undefined;
      for (const [k, { input, at }] of reads.entries()) {
        const branch = shares && { branch: `${++this.#branches}`, count: inner.count * shares[k] };
        this.#access(node.inputs[input], { ...inner, at, ...branch });
      }
    }
  }

  /** `direction` is given for the partial results of a reduction that was split. */
  #placeReduction(
    node: ScheduleNode,
    rule: ReduceRule,
    accesses: Access[],
    demand?: string,
    direction?: Direction,
  ): void {
    const nested = ({ at, loops }: Access): boolean =>
      at.some((index) => loops.some((loop) => index.variables().has(loop)));
    const mayNest = (): boolean => {
      if (!isLargeAndRounds(rule)) return !this.#needsTeam(rule);
      const spread = spreadOf(this.#traits, node, rule);
      return spread.direction === "across" && !spread.chains && !isSplit(spread, rule);
    };
    const short = rule.length <= REDUCTION.nestedLength || node.fitsRegisters;
    if (!demand && short && accesses.length === 1 && nested(accesses[0]) && mayNest()) {
      if (accesses[0].count <= node.size && accesses[0].group.hasRoomFor(node, 1)) {
        this.#compute(node, accesses);
        return;
      }
    }
    const components = direction ? [] : splitComponents(node, rule);
    if (components.length > 0) {
      // It is kept: its components are freed with the plan, so a later read would go through all the pairs again.
      node.wanted = true;
      this.#compute(node, [this.#giveKernel(node, demand ?? "a reduction over pairs", accesses, () => true)]);
      for (const component of components) {
        this.#needBuffer(component, []);
        this.place(component);
      }
      return;
    }
    const spread: Spread = direction ? { direction } : spreadOf(this.#traits, node, rule);
    if (isSplit(spread, rule)) {
      const partials = splitReduction(node, rule, spread);
      for (const partial of partials) this.#needBuffer(partial, []);
      // If it were fused, adding up the partial results would set the order in which a far larger consumer goes through memory.
      if (accesses.some(({ count }) => count > node.size)) this.#needBuffer(node, []);
      this.place(node);
      // Interleaved parts are an ordinary reduction with many results, which may be split again.
      for (const partial of partials) this.place(partial, spread.interleave ? undefined : spread.direction);
      return;
    }
    node.chains = spread.chains;
    const [only] = accesses;
    const fused = !demand && accesses.length === 1 && this.#fitsRows(rule, only, spread.direction, node);
    const suits = (group: FusionGroup): boolean =>
      this.#fitsRows(rule, plainAccess(group, group.at, node.size), spread.direction, node);
    const reason = direction
      ? "the partial results of a long reduction"
      : (demand ?? "a reduction that is not read row by row");
    this.#addToPass(node, rule, fused ? only : this.#giveKernel(node, reason, accesses, suits), spread.direction);
  }

  /** Whether a reduction needs a team of a GPU's items for its fixed order. */
  #needsTeam(rule: ReduceRule): boolean {
    return this.#traits.schedule === "gpu" && keepsOrder(rule) && rule.length > SHORT_LENGTH;
  }

  /** Describes the team that a reduction's order rests on, if there is one. */
  #teamOf(node: ScheduleNode, direction: Direction): string | undefined {
    const rule = node.rule as ReduceRule;
    if (this.#needsTeam(rule)) return `${teamSizeFor(this.#traits, rule.length)}`;
    if (this.#traits.schedule !== "gpu" || direction !== "along" || !needsOwnLanes(node)) return undefined;
    return Object.values(ownSharingOf(this.#traits, node)).join();
  }

  /** Whether a kernel can work out a reduction once for each of its rows, ahead of the places that read it. */
  #fitsRows(rule: ReduceRule, access: Access, direction: Direction, node: ScheduleNode): boolean {
    const { group } = access;
    const axes = rowAxesOf(access);
    if (!axes || access.branch !== "" || group.routine || group.stages.length > 0 || !group.hasRoomFor(node, 1))
      return false;
    const rows = sizeOf(lengthsOf(group.shape, axes));
    const longestLoop = Math.max(rule.chunk ?? rule.length, sizeOf(group.shape) / rows);
    const asOnItsOwn = rows === node.size && rows === sizeOf(group.shape);
    if (rows > node.size || (!asOnItsOwn && !fillsDevice(this.#traits, direction, rows, longestLoop))) return false;
    if (!group.rows) return true;
    const all = [node, ...group.rows.passes.flatMap(({ reductions }) => reductions.map(({ node }) => node))];
    if (new Set(all.flatMap((each) => this.#teamOf(each, direction) ?? [])).size > 1) return false;
    const stateBytes = all
      .filter((x, k) => all.findIndex((y) => sharesFold(x, y)) === k)
      .flatMap((each) => (each.rule as ReduceRule).reducer.types)
      .reduce((sum, type) => sum + bytesOf(type), 0);
    return sameShape(group.rows.axes, axes) && group.rows.direction === direction && stateBytes <= FUSION.stateBytes;
  }

  /** Whether a node is a function of a reduction that will be worked out once for each row of the one kernel that reads it. */
  #followsRowReduction({ reduction, size }: ScheduleNode, accesses: readonly Access[]): boolean {
    if (reduction?.rule?.kind !== "reduce" || reduction.size !== size || accesses.length > 1) return false;
    const spread = spreadOf(this.#traits, reduction, reduction.rule);
    return !isSplit(spread, reduction.rule) && this.#fitsRows(reduction.rule, accesses[0], spread.direction, reduction);
  }

  #addToPass(node: ScheduleNode, { length, chunk }: ReduceRule, access: Access, direction: Direction): void {
    const { group, at } = access;
    group.rows ??= { axes: rowAxesOf(access) ?? [], direction, passes: [] };
    const { passes, axes } = group.rows;
    const suits = ({ reductions }: RowPass): boolean =>
      this.#traits.schedule === "gpu" ||
      reductions.every((other) =>
        direction === "across" ? other.node.chains === node.chains : canSharePass(this.#traits, node, other.node),
      );
    let pass = passes.find(
      (other) => other.level === node.level && other.length === length && other.chunk === chunk && suits(other),
    );
    if (!pass) {
      pass = { level: node.level, length, chunk, position: newVariable(0, length - 1), reductions: [] };
      passes.push(pass);
    }
    pass.reductions.push({ node, at });
    const count = sizeOf(lengthsOf(group.shape, axes));
    this.#compute(node, [plainAccess(group, at, count)], pass.position);
  }

  #placeRoutine(node: ScheduleNode, rule: RoutineRule, accesses: readonly Access[], demand?: string): void {
    const consumer = accesses[0]?.group;
    const streams =
      rule.streams &&
      node.siblings.length === 0 &&
      !demand &&
      accesses.every((access) => access.group === consumer && consumer.isOwnElement(access)) &&
      sameShape(consumer.shape, node.shape) &&
      !consumer.routine &&
      !consumer.rows &&
      consumer.stages.length === 0 &&
      consumer.members.size <= FUSION.epilogueMembers &&
      consumer.hasRoomFor(node, 1);
    const group = streams ? consumer : this.#newGroup(node);
    group.routine = node;
    group.addMember(node, 1);
    if (!streams) {
      this.#store(node, demand ?? "the result of a routine", accesses, group);
      group.addOutput(node);
    }
    node.inputs.forEach((input, position) => {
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

/** The kernels for the wanted nodes, each after those that it needs. */
export function partition(traits: Traits, nodes: readonly ScheduleNode[]): FusionGroup[] {
  const state = new Partition(traits);
  for (const node of nodes.toReversed()) state.place(node);
  const ordered = new Set<FusionGroup>();
  const add = (group: FusionGroup): void => {
    if (ordered.has(group)) return;
    for (const need of group.needs) add(need);
    ordered.add(group);
  };
  for (const group of state.groups.toReversed()) add(group);
  return [...ordered];
}
