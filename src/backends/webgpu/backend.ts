// A WebGPU device behind the back-end interface. All its arrays are parts of one buffer, which grows.
import { DEBUG, logDebug } from "../../core/debug.js";
import { bytesOf } from "../../core/dtype.js";
import { BuildError, DeviceError } from "../../core/errors.js";
import type { AsideBuild, Backend, DeviceFacts, Fence } from "../../device/backend.js";
import { Builder } from "../../ir/builder.js";
import { contains, type Kernel, type Statement, type Triple } from "../../ir/kernel.js";
import { Call, type Connection } from "./connection.js";
import { ALIGNMENT, ARGUMENT_BYTES, type Binding, MAX_BINDINGS, WORD } from "./layout.js";
import { legalise, printKernel } from "./print.js";
import { type HeapBuffer, Queue } from "./queue.js";

interface Executable {
  readonly kernel: Kernel;
  readonly legal: Kernel;
  readonly usual: Binding;
  /** A launch in which two arrays are the same needs the one that isn't usual. */
  readonly pipelines: Partial<Record<Binding, number>>;
}

const COPY_GROUP = 64;

/** WebGPU copies nothing from a buffer into the same. */
function copyKernel(): Kernel {
  const b = new Builder("copy", [COPY_GROUP, 1, 1]);
  const [from, to, count] = [b.buffer("uint32", "read"), b.buffer("uint32", "write"), b.scalar("int32")];
  const [at, whole] = [b.globalId().times(4), { lanes: 4, aligned: true }];
  b.if(at.lt(count), () => b.store(to, at, b.load(from, at, whole), true));
  return b.finish();
}

function countKernel(): Kernel {
  const b = new Builder("count");
  const count = b.buffer("uint32", "write");
  b.store(count, 0, b.load(count, 0).add(1));
  return b.finish();
}

const has = (op: string) => (s: Statement) => s.kind === "value" && s.instruction.op === op;

const arrayCount = ({ parameters }: Kernel): number => parameters.filter(({ kind }) => kind === "memory").length;

const scratch = new DataView(new ArrayBuffer(ARGUMENT_BYTES));

/** Lays the arguments out as `inWords` has laid out the parameters. */
function encodeArguments({ kernel, legal }: Executable, args: readonly unknown[]): Uint32Array {
  let at = 4 * WORD.parameters;
  for (const [position, { kind, type }] of kernel.parameters.entries()) {
    const arg = args[position];
    const isWide = kind === "scalar" && bytesOf(type) === 8;
    if (kind === "memory") scratch.setUint32(at, ((arg as HeapBuffer | undefined)?.address ?? ALIGNMENT) / 4, true);
    else if (type === "float32") scratch.setFloat32(at, Number(arg), true);
    else if (type === "float64") scratch.setFloat64(at, Number(arg), true);
    else if (isWide) scratch.setBigInt64(at, BigInt(arg as number | bigint), true);
    else scratch.setInt32(at, Number(arg), true);
    at += isWide ? 8 : 4;
  }
  return new Uint32Array(scratch.buffer, 0, WORD.parameters + legal.parameters.length);
}

let pipelineCount = 0;

export class WebGpuBackend implements Backend<HeapBuffer, Executable> {
  readonly facts: DeviceFacts;
  readonly #connect: () => Connection;
  #started: Queue | undefined;
  #copier: Executable | undefined;
  #timesEach = false;

  constructor(facts: DeviceFacts, connect: () => Connection) {
    this.facts = facts;
    this.#connect = connect;
  }

  get #queue(): Queue {
    if (this.#started) return this.#started;
    const queue = new Queue(this.#connect(), this.facts.name, this.facts.memoryBytes);
    this.#started = queue;
    if (queue.connection.canvas) {
      const counter = this.compile(countKernel());
      const pipeline = counter.pipelines.apart as number;
      queue.countBatch = () => queue.add(pipeline, new Uint32Array(WORD.parameters), [1, 1, 1, 0, ALIGNMENT], []);
    }
    return queue;
  }

  allocate(bytes: number): HeapBuffer {
    return this.#queue.allocate(bytes);
  }

  free(buffer: HeapBuffer): void {
    this.#queue.free(buffer);
  }

  canRecut(): boolean {
    return true;
  }

  write(buffer: HeapBuffer, byteOffset: number, data: Uint8Array): void {
    this.#queue.write(buffer, byteOffset, data);
  }

  async read({ address }: HeapBuffer, byteOffset: number, into: Uint8Array): Promise<void> {
    into.set(await this.#queue.read(address + byteOffset, into.length));
  }

  readSync({ address }: HeapBuffer, byteOffset: number, into: Uint8Array): void {
    this.#queue.readSync(address + byteOffset, into);
  }

  picture({ address }: HeapBuffer, width: number, height: number): unknown {
    this.#queue.flush();
    return this.#queue.connection.canvas?.picture(address, width, height);
  }

  copy(from: HeapBuffer, to: HeapBuffer, bytes: number): void {
    const words = Math.ceil(bytes / 4);
    this.#copier ??= this.compile(copyKernel());
    this.launch(this.#copier, [Math.ceil(words / 4 / COPY_GROUP), 1, 1], [from, to, words], false);
  }

  source(kernel: Kernel): string {
    const { legal, usual } = this.#prepare(kernel);
    return printKernel(legal, usual);
  }

  compile(kernel: Kernel): Executable {
    const executable = this.#prepare(kernel);
    this.#pipelineFor(executable, executable.usual);
    return executable;
  }

  async compileAsync(kernels: readonly Kernel[]): Promise<Executable[]> {
    const [calls, finish] = this.#buildOffThread(kernels);
    await Promise.all(calls.map(({ replied }) => replied));
    return finish();
  }

  compileAside(kernels: readonly Kernel[]): AsideBuild<Executable> {
    // On the driver's own thread no reply comes until the program yields, and no build blocks.
    if (!this.#queue.connection.receive) return () => kernels.map((kernel) => this.compile(kernel));
    const [calls, finish] = this.#buildOffThread(kernels);
    return () => (calls.every((call) => call.poll()) ? finish() : undefined);
  }

  discard({ pipelines }: Executable): void {
    for (const pipeline of Object.values(pipelines)) this.#started?.discard(pipeline);
  }

  launch(executable: Executable, groups: Triple, args: readonly unknown[], timed: boolean): Fence | undefined {
    const queue = this.#queue;
    queue.throwFailure();
    const arrays = args.filter((_, k) => executable.kernel.parameters[k]?.kind === "memory") as (
      | HeapBuffer
      | undefined
    )[];
    const buffers = arrays.filter((array) => array !== undefined);
    const binding = new Set(buffers).size < buffers.length ? "together" : executable.usual;
    const pipeline = this.#pipelineFor(executable, binding);
    const ranges =
      binding === "together"
        ? [0, queue.heapBytes]
        : arrays.flatMap((array, k) => (array ? [array.address, array.bytes] : [(k + 1) * ALIGNMENT, ALIGNMENT]));
    const words = encodeArguments(executable, args);
    const { maxGroups } = queue.connection.facts;
    words.set(groups, WORD.groupCount);
    for (let z = 0; z < groups[2]; z += maxGroups)
      for (let y = 0; y < groups[1]; y += maxGroups)
        for (let x = 0; x < groups[0]; x += maxGroups) {
          const counts = [x, y, z].map((first, dimension) => Math.min(maxGroups, groups[dimension] - first));
          words.set([x, y, z], WORD.firstGroup);
          queue.makeRoom();
          queue.add(pipeline, words, [...counts, ...ranges], buffers);
        }
    const fence = timed ? queue.fence() : undefined;
    if (timed && this.#timesEach) queue.flush();
    return fence;
  }

  fence(): Fence {
    return this.#queue.fence();
  }

  /** Times are the host's, for a whole batch. So from now on a launch that is timed ends its batch. */
  useDeviceClock(): void {
    this.#timesEach = true;
  }

  reset(): void {
    this.#started?.close();
    this.#started = this.#copier = undefined;
  }

  #refusal({ name }: Kernel, log: string): BuildError {
    return new BuildError(`${this.facts.name} could not build ${name}: ${log}`, log);
  }

  #prepare(kernel: Kernel): Executable {
    if (contains(kernel.body, has("native"))) throw this.#refusal(kernel, "it calls OpenCL C.");
    const legal = legalise(kernel);
    if (4 * (WORD.parameters + legal.parameters.length) > ARGUMENT_BYTES)
      throw this.#refusal(kernel, `its arguments take more than ${ARGUMENT_BYTES} bytes.`);
    const fits = arrayCount(kernel) <= Math.min(this.#queue.connection.facts.maxBindings, MAX_BINDINGS);
    return {
      kernel,
      legal,
      usual: fits && !contains(legal.body, has("address")) ? "apart" : "together",
      pipelines: {},
    };
  }

  #startBuild(executable: Executable, binding: Binding, offThread: boolean): Call<"build"> {
    const { connection, fail } = this.#queue;
    const [id, code] = [++pipelineCount, printKernel(executable.legal, binding)];
    if (DEBUG.sources) logDebug(`source of ${executable.kernel.name}\n${code}`);
    executable.pipelines[binding] = id;
    const bindings = binding === "apart" ? arrayCount(executable.kernel) : 1;
    // A build that nobody waits for is used before it is known to have failed.
    const onError = offThread || connection.receive ? undefined : fail;
    return new Call(connection, "build", [id, code, bindings, offThread], onError);
  }

  #pipelineFor(executable: Executable, binding: Binding): number {
    const { pipelines, kernel } = executable;
    const error = pipelines[binding] ? undefined : this.#startBuild(executable, binding, false).block()?.error;
    if (error === undefined) return pipelines[binding] as number;
    this.#queue.discard(pipelines[binding] as number);
    delete pipelines[binding];
    throw this.#refusal(kernel, error);
  }

  #buildOffThread(kernels: readonly Kernel[]): [calls: Call<"build">[], finish: () => Executable[]] {
    const queue = this.#queue;
    const executables = kernels.map((kernel) => this.#prepare(kernel));
    const calls = executables.map((executable) => this.#startBuild(executable, executable.usual, true));
    const finish = (): Executable[] => {
      const failed = calls.findIndex(({ reply }) => reply?.error !== undefined);
      if (failed < 0 && queue === this.#started) return executables;
      for (const executable of executables) this.discard(executable);
      if (failed < 0) throw new DeviceError(`${this.facts.name} was reset while a kernel was being built.`);
      throw this.#refusal(kernels[failed], calls[failed].reply?.error as string);
    };
    return [calls, finish];
  }
}
