// WebGPU in a page or a web worker, where the driver is on the calling thread.
import { DeviceError } from "../../core/errors.js";
import type { BackendProvider, DeviceSearch } from "../../device/backend.js";
import { WebGpuBackend } from "./backend.js";
import { Painter } from "./canvas.js";
import type { Connection, Method, Reply } from "./connection.js";
import { DRIVER_SIZES, describeAdapter } from "./describe.js";
import { type Driver, openDriver } from "./driver.js";
import { loadGpuCode } from "./load.js";

let connection: Connection | undefined;
let opening: Promise<boolean> | undefined;
let problem = "WebGPU is not used until `await cl.init()`.";

function connectionTo(driver: Driver, state: { loss?: string }): Connection {
  return {
    facts: driver.facts,
    canvas: new Painter(driver),
    get loss() {
      return state.loss;
    },
    async call(method: Method, args: readonly unknown[], onReply?: (reply: Reply) => void) {
      const run = async (): Promise<unknown> => Reflect.apply(driver[method], driver, args);
      const reply = await run().then(
        (value) => ({ value }),
        ({ message }: Error) => ({ error: message }),
      );
      onReply?.(reply);
    },
  };
}

async function open(): Promise<boolean> {
  const [isFirst, state] = [!connection, {} as { loss?: string }];
  try {
    if (!navigator.gpu) throw new Error(isSecureContext ? "this browser has none" : "it needs HTTPS or localhost");
    await loadGpuCode();
    const driver = await openDriver(navigator.gpu, DRIVER_SIZES, (reason) => {
      state.loss = reason;
      opening = undefined;
    });
    if (!driver) throw new Error("the browser found no adapter");
    connection = connectionTo(driver, state);
  } catch (error) {
    problem = `WebGPU can't be used: ${(error as Error).message}.`;
  }
  return isFirst;
}

function connect(): Connection {
  if (connection?.loss === undefined) return connection as Connection;
  throw new DeviceError(`The WebGPU device is lost (${connection.loss}). \`await cl.init()\` gets a new one.`);
}

export const pageBackends: BackendProvider = () =>
  connection
    ? { backends: [new WebGpuBackend(describeAdapter(connection.facts), connect)], problems: [] }
    : { backends: [], problems: [problem] };

/** Only `cl.init` refers to this, so a bundle without that call has no code for GPUs. */
export const search: DeviceSearch = async () => {
  if (opening) return opening.then(() => []);
  opening = open();
  return (await opening) ? [pageBackends] : [];
};
