// Memory in WGSL. Each piece is an array of words, of vectors of words, or of atomic words, as its uses allow.
import { range } from "../../core/shape.js";
import { type Kernel, type Memory, walk } from "../../ir/kernel.js";
import { type Binding, WORD } from "./layout.js";

const LANES = "xyzw";

export const argumentWord = (word: number): string => `args[${word >> 2}].${LANES[word & 3]}`;

/** The uses of one array of WGSL's. */
class Uses {
  isAtomic = false;
  #widest = 1;
  #narrowestStore = 4;

  note(lanes: number, isStore: boolean): void {
    this.#widest = Math.max(this.#widest, lanes);
    if (isStore) this.#narrowestStore = Math.min(this.#narrowestStore, lanes);
  }

  /** Storing one lane of a vector may write the others too. */
  get width(): number {
    return this.isAtomic ? 1 : Math.min(this.#widest, this.#narrowestStore);
  }

  get element(): string {
    return this.isAtomic ? "atomic<u32>" : this.width > 1 ? `vec${this.width}<u32>` : "u32";
  }
}

export class MemoryPrinter {
  readonly #kernel: Kernel;
  readonly #binding: Binding;
  readonly #uses = new Map<string, Uses>();

  constructor(kernel: Kernel, binding: Binding) {
    this.#kernel = kernel;
    this.#binding = binding;
    walk(kernel.body, (s) => {
      if (s.kind === "store") this.#usesOf(s.memory).note(s.value.lanes, true);
      if (s.kind !== "value") return;
      if (s.instruction.op === "load") this.#usesOf(s.instruction.memory).note(s.lanes, false);
      if (s.instruction.op === "atomic") this.#usesOf(s.instruction.memory).isAtomic = true;
    });
  }

  /** The global and local memory, for the top of a module. */
  get shared(): string[] {
    const arrays = this.#kernel.parameters.filter((parameter) => parameter.kind === "memory");
    // One buffer can't be bound both for reading and for writing, even in parts that don't overlap.
    const bound = (this.#binding === "apart" ? arrays : arrays.slice(0, 1)).map(
      (memory, k) =>
        `@group(0) @binding(${k + 1}) var<storage, read_write> ${this.#name(memory)}: array<${this.elementOf(memory)}>;`,
    );
    return [...bound, ...this.#scratch("local").map((array) => `var<workgroup> ${array};`)];
  }

  /** The private memory, for the top of a function. */
  get own(): string[] {
    return this.#scratch("private").map((array) => `var ${array};`);
  }

  elementOf(memory: Memory): string {
    return this.#usesOf(memory).element;
  }

  address(memory: Memory): string {
    return `i32(${this.#start(memory)} << 2u)`;
  }

  /** For an atomic function. */
  pointer(memory: Memory, index: string): string {
    return `&${this.#elements(memory, index, 1)[0]}`;
  }

  load(memory: Memory, index: string, lanes: number): string {
    const { isAtomic, width } = this.#usesOf(memory);
    const elements = this.#elements(memory, index, lanes);
    const parts =
      lanes < width
        ? range(lanes).map((lane) => `${elements[0]}[(${this.#word(memory, index)} & ${width - 1}u) + ${lane}u]`)
        : elements.map((element) => (isAtomic ? `atomicLoad(&${element})` : element));
    return parts.length > 1 ? `vec${lanes}<u32>(${parts.join(", ")})` : parts[0];
  }

  store(memory: Memory, index: string, lanes: number, value: string): string {
    const { isAtomic, width } = this.#usesOf(memory);
    const write = (element: string, k: number): string => {
      const part = lanes > width ? `${value}.${LANES.slice(k * width, (k + 1) * width)}` : value;
      return isAtomic ? `atomicStore(&${element}, ${part});` : `${element} = ${part};`;
    };
    return this.#elements(memory, index, lanes).map(write).join(" ");
  }

  #isInHeap({ space }: Memory): boolean {
    return space === "global" && this.#binding === "together";
  }

  #name(memory: Memory): string {
    return this.#isInHeap(memory) ? "heap" : memory.name;
  }

  #usesOf(memory: Memory): Uses {
    const uses = this.#uses.get(this.#name(memory)) ?? new Uses();
    this.#uses.set(this.#name(memory), uses);
    return uses;
  }

  #scratch(space: Memory["space"]): string[] {
    return this.#kernel.scratch
      .filter((memory) => memory.space === space)
      .map((memory) => {
        const { element, width } = this.#usesOf(memory);
        return `${memory.name}: array<${element}, ${Math.max(1, Math.ceil(memory.length / width))}>`;
      });
  }

  #start(memory: Memory): string {
    return argumentWord(WORD.parameters + this.#kernel.parameters.indexOf(memory));
  }

  #word(memory: Memory, index: string): string {
    if (memory.isAnywhere) return `(u32(${index}) >> 2u)`;
    return this.#isInHeap(memory) ? `(${this.#start(memory)} + u32(${index}))` : `u32(${index})`;
  }

  /** Those that hold `lanes` words from `index` on. */
  #elements(memory: Memory, index: string, lanes: number): string[] {
    const { width } = this.#usesOf(memory);
    const first = width > 1 ? `(${this.#word(memory, index)} >> ${Math.log2(width)}u)` : this.#word(memory, index);
    return range(Math.ceil(lanes / width)).map((k) => `${this.#name(memory)}[${k > 0 ? `${first} + ${k}u` : first}]`);
  }
}
