// A device's compiled kernels. A kernel is compiled when first launched, and the least recently used are let go.
import { BuildError, DeviceError } from "../core/errors.js";
import { missingAbility } from "../ir/abilities.js";
import { describe } from "../ir/describe.js";
import type { Kernel } from "../ir/kernel.js";
import { type AsideBuild, type Backend, isGpuLike } from "./backend.js";
import { counters, timing } from "./counters.js";

const MAX_PROGRAMS = 1024;

/** A kernel for one device. It may be kept for any time: if it has been let go, it is compiled again. */
export interface Program {
  readonly kernel: Kernel;
  readonly key: string;
  executable?: unknown;
  building?: Promise<void>;
  /** A refused build is not tried again. */
  failure?: BuildError;
  lastUse: number;
}

export const isBuilt = ({ executable }: Program): boolean => executable !== undefined;

const missingAmong = (programs: readonly Program[]): Program[] => [
  ...new Set(programs.filter((program) => !isBuilt(program) && !program.failure)),
];

const kernelsOf = (programs: readonly Program[]): Kernel[] => programs.map(({ kernel }) => kernel);

export class Programs {
  readonly #backend: Backend;
  readonly #byKey = new Map<string, Program>();
  readonly #compiled = new Set<Program>();
  #aside: { readonly programs: readonly Program[]; readonly poll: AsideBuild } | undefined;
  #clock = 0;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  get size(): number {
    return this.#byKey.size;
  }

  /** The one program for all kernels that are equal to this one. */
  intern(kernel: Kernel): Program {
    const key = describe(kernel);
    let program = this.#byKey.get(key);
    if (!program) {
      const { name, traits } = this.#backend.facts;
      const missing = missingAbility(kernel, traits);
      if (missing) throw new DeviceError(`${name} has no ${missing}`);
      if (this.#byKey.size >= MAX_PROGRAMS) this.#evict(MAX_PROGRAMS / 2);
      program = { kernel, key, lastUse: 0 };
      this.#byKey.set(key, program);
    }
    program.lastUse = ++this.#clock;
    return program;
  }

  executable(program: Program): unknown {
    program.lastUse = ++this.#clock;
    if (program.executable !== undefined) return program.executable;
    if (program.failure) throw program.failure;
    try {
      const executable = timing("compilingMs", () => this.#backend.compile(program.kernel));
      this.#adopt(program, executable);
    } catch (error) {
      if (error instanceof BuildError) program.failure = error;
      throw error;
    }
    return program.executable;
  }

  /** Where one build is much quicker than several, builds those that are missing. A failure is left for `executable` to throw. */
  buildTogether(programs: readonly Program[]): void {
    const missing = this.#startsSlowly ? missingAmong(programs) : [];
    if (missing.length < 2) return;
    try {
      this.#adoptAll(
        missing,
        timing("compilingMs", () => this.#backend.compileTogether?.(kernelsOf(missing))),
      );
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
    }
  }

  /** Compiles off the main thread, and gives what there is to wait for. A failure is left for `executable` to throw. */
  prepare(programs: readonly Program[]): Promise<void>[] {
    const missing = missingAmong(programs);
    const unstarted = missing.filter(({ building }) => !building);
    for (const batch of this.#startsSlowly && unstarted.length > 0
      ? [unstarted]
      : unstarted.map((program) => [program])) {
      const building = this.#backend
        .compileAsync?.(kernelsOf(batch))
        .then(
          (executables) => this.#adoptAll(batch, executables),
          (error) => {
            if (error instanceof BuildError && batch.length === 1) batch[0].failure = error;
          },
        )
        .finally(() => {
          for (const program of batch) program.building = undefined;
        });
      for (const program of batch) program.building = building;
    }
    return missing.flatMap(({ building }) => building ?? []);
  }

  /**
   * Whether launching them would wait for no long build. If it would, they are built meanwhile on another thread, unless
   * others are: drivers run only one build at a time.
   */
  areReady(programs: readonly Program[]): boolean {
    if (!this.#startsSlowly || programs.every(isBuilt)) return true;
    this.#pollAside();
    const missing = missingAmong(programs);
    if (missing.length > 0 && !this.#aside) {
      const poll = timing("compilingMs", () => this.#backend.compileAside?.(kernelsOf(missing)));
      if (!poll) return true;
      this.#aside = { programs: missing, poll };
      this.#pollAside();
    }
    return programs.every(isBuilt);
  }

  /** A GPU's compiler takes a tenth of a second over the smallest kernel. */
  get #startsSlowly(): boolean {
    return isGpuLike(this.#backend.facts.kind);
  }

  #pollAside(): void {
    if (!this.#aside) return;
    const { programs, poll } = this.#aside;
    this.#aside = undefined;
    try {
      const executables = poll();
      if (executables) this.#adoptAll(programs, executables);
      else this.#aside = { programs, poll };
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
      // The work goes on being interpreted.
      for (const program of programs) program.failure = error;
    }
  }

  #adoptAll(programs: readonly Program[], executables: readonly unknown[] = []): void {
    for (const [k, executable] of executables.entries()) this.#adopt(programs[k], executable);
  }

  clear(): void {
    this.#aside = undefined;
    this.#evict(0);
  }

  #adopt(program: Program, executable: unknown): void {
    if (program.executable !== undefined) {
      this.#backend.discard(executable);
      return;
    }
    if (this.#compiled.size >= MAX_PROGRAMS) this.#evict(MAX_PROGRAMS / 2);
    counters.compiles++;
    program.executable = executable;
    this.#compiled.add(program);
  }

  #evict(keep: number): void {
    const newestFirst = [...new Set([...this.#byKey.values(), ...this.#compiled])].sort(
      (a, b) => b.lastUse - a.lastUse,
    );
    for (const program of newestFirst.slice(keep)) {
      if (this.#byKey.get(program.key) === program) this.#byKey.delete(program.key);
      if (this.#compiled.delete(program)) this.#backend.discard(program.executable);
      program.executable = undefined;
    }
  }
}
