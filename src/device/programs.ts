// A device's compiled kernels. A kernel is compiled when first launched, and the least recently used are let go.
import { BuildError, DeviceError } from "../core/errors.js";
import { missingAbility } from "../ir/abilities.js";
import { describe } from "../ir/describe.js";
import type { Kernel } from "../ir/kernel.js";
import type { AsideBuild, Backend } from "./backend.js";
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

export class Programs {
  readonly #backend: Backend;
  readonly #byKey = new Map<string, Program>();
  readonly #compiled = new Set<Program>();
  #aside: { readonly program: Program; readonly poll: AsideBuild } | undefined;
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

  /** Compiles off the main thread, if there is anything to wait for. A failure is left for `executable` to throw. */
  prepare(program: Program): Promise<void> | undefined {
    if (program.executable !== undefined || program.failure) return undefined;
    program.building ??= this.#backend
      .compileAsync?.(program.kernel)
      .then(
        (executable) => this.#adopt(program, executable),
        (error) => {
          if (error instanceof BuildError) program.failure = error;
        },
      )
      .finally(() => {
        program.building = undefined;
      });
    return program.building;
  }

  /**
   * Whether launching it would wait for no long build. If it would, it is built meanwhile on another thread, unless
   * another kernel is: drivers compile only one at a time.
   */
  isReady(program: Program): boolean {
    const { compileAside } = this.#backend;
    if (program.executable !== undefined || !compileAside) return true;
    this.#pollAside();
    if (program.executable === undefined && !this.#aside && !program.failure) {
      this.#aside = { program, poll: timing("compilingMs", () => compileAside(program.kernel)) };
      this.#pollAside();
    }
    return program.executable !== undefined;
  }

  #pollAside(): void {
    if (!this.#aside) return;
    const { program, poll } = this.#aside;
    try {
      const executable = poll();
      if (executable === undefined) return;
      this.#adopt(program, executable);
    } catch (error) {
      // The work goes on being interpreted.
      if (!(error instanceof BuildError)) throw error;
      program.failure = error;
    }
    this.#aside = undefined;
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
