// WebGPU in Node: Dawn, from the optional package `webgpu`, in a worker that the caller can block on.
import type * as Url from "node:url";
import type * as Threads from "node:worker_threads";
import { loadModule, resolveModule } from "#host/modules";
import { DeviceError } from "../../core/errors.js";
import type { BackendProvider } from "../../device/backend.js";
import { WebGpuBackend } from "./backend.js";
import type { Connection, Method, Reply } from "./connection.js";
import { DRIVER_SIZES, describeAdapter } from "./describe.js";
import { type AdapterFacts, type Driver, type DriverSizes, type Outcome, openDriver } from "./driver.js";

/** A worker that has said nothing by then is not going to. */
const START_MS = 20_000;

interface WorkerData {
  readonly port: Threads.MessagePort;
  /** Changes with each message from the worker. */
  readonly signal: Int32Array;
  readonly sizes: DriverSizes;
}

type Request = readonly [method: Method, args: readonly unknown[], id: number | undefined];
/** The first has no id, and gives the adapter's facts. A later one with no id says why the device is lost. */
type Message = Reply & { readonly id?: number };

interface Dawn {
  create(options: string[]): GPU;
  readonly globals: object;
}

/** The worker's whole life. It gets there as source text, as `openDriver` does. */
async function serve(
  { port, signal, sizes }: WorkerData,
  loading: Promise<Dawn>,
  open: typeof openDriver,
): Promise<void> {
  const out = {
    send(message: Message): void {
      const data = (message.value as Partial<Outcome> | undefined)?.data;
      port.postMessage(message, data ? [data] : []);
      Atomics.add(signal, 0, 1);
      Atomics.notify(signal, 0);
    },
  };
  let driver: Driver | undefined;
  try {
    const { create, globals } = await loading;
    // Dawn crashes if this object is collected.
    const { gpu } = Object.assign(globalThis, globals, { gpu: create([]) });
    driver = await open(gpu, sizes, (error) => out.send({ error }));
    out.send(driver ? { value: driver.facts } : { error: "it found no adapter" });
  } catch (error) {
    out.send({ error: (error as Error).message });
  }
  if (!driver) return;
  port.on("message", async ([method, args, id]: Request) => {
    try {
      const value = await Reflect.apply((driver as Driver)[method], driver, args);
      if (id !== undefined) out.send({ id, value });
    } catch (error) {
      out.send({ id, error: (error as Error).message });
    }
  });
}

class DawnConnection implements Connection {
  readonly facts: AdapterFacts;
  loss: string | undefined;
  readonly #threads = loadModule<typeof Threads>("node:worker_threads");
  readonly #signal = new Int32Array(new SharedArrayBuffer(4));
  readonly #port: Threads.MessagePort;
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #calls = 0;

  constructor(path: string) {
    const { port1, port2: port } = new this.#threads.MessageChannel();
    const url = JSON.stringify(loadModule<typeof Url>("node:url").pathToFileURL(path).href);
    const source = `(${serve})(require("node:worker_threads").workerData, import(${url}), ${openDriver});`;
    const workerData: WorkerData = { port, signal: this.#signal, sizes: DRIVER_SIZES };
    const worker = new this.#threads.Worker(source, { execArgv: [], eval: true, workerData, transferList: [port] });
    worker.unref();
    worker.on("error", ({ message }) => this.#deliver({ error: message }));
    this.#port = port1;
    const first = this.#next(START_MS) ?? { error: "it did not start" };
    if (first.error !== undefined) throw new DeviceError(`WebGPU can't be used: ${first.error.split("\n")[0]}.`);
    this.facts = first.value as AdapterFacts;
    port1.on("message", (message) => this.#deliver(message)).unref();
  }

  call(method: Method, args: readonly unknown[], onReply?: (reply: Reply) => void): void {
    if (this.loss !== undefined) {
      onReply?.({ error: this.loss });
      return;
    }
    const id = onReply && ++this.#calls;
    if (id) this.#waiting.set(id, onReply);
    if (id) this.#port.ref();
    const moved = method === "write" ? [(args[1] as Uint8Array<ArrayBuffer>).buffer] : [];
    this.#port.postMessage([method, args, id] satisfies Request, moved);
  }

  receive(wait: boolean): void {
    for (let message = this.#next(wait ? Infinity : 0); message; message = this.#next(0)) this.#deliver(message);
  }

  #next(patienceMs: number): Message | undefined {
    for (;;) {
      const seen = Atomics.load(this.#signal, 0);
      const received = this.#threads.receiveMessageOnPort(this.#port);
      if (received || Atomics.wait(this.#signal, 0, seen, patienceMs) === "timed-out") return received?.message;
    }
  }

  #deliver({ id, ...reply }: Message): void {
    if (id === undefined) this.loss ??= reply.error;
    for (const each of id === undefined ? [...this.#waiting.keys()] : [id]) {
      this.#waiting.get(each)?.(reply);
      this.#waiting.delete(each);
    }
    if (this.#waiting.size === 0) this.#port.unref();
  }
}

/** `path` is that of the package's main file. */
export function discoverDawn(path: string | undefined): ReturnType<BackendProvider> {
  if (!path) return { backends: [], problems: [] };
  try {
    let connection = new DawnConnection(path);
    const connect = (): Connection => {
      if (connection.loss !== undefined) connection = new DawnConnection(path);
      return connection;
    };
    return { backends: [new WebGpuBackend(describeAdapter(connection.facts), connect)], problems: [] };
  } catch (error) {
    return { backends: [], problems: [(error as Error).message] };
  }
}

export const dawnBackends: BackendProvider = () => discoverDawn(resolveModule("webgpu"));
