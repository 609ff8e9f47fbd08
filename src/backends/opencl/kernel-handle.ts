// A `cl_kernel`, which remembers its arguments so that a launch sets only those that changed.
import { DTYPES, hostArrayOf, is64BitInteger, type RealDType, type TypedArray } from "../../core/dtype.js";
import type { Fence } from "../../device/backend.js";
import type { WorkSizes } from "../../device/native.js";
import type { Connection, DeviceBuffer } from "./connection.js";
import { check, create, type Handle } from "./driver.js";

const cells: Partial<Record<RealDType, TypedArray>> = {};
const pointerCell = new BigUint64Array(1);
const [offsetCell, globalCell, localCell] = [0, 1, 2].map(() => new BigUint64Array(3));

function filled(cell: BigUint64Array, sizes: readonly number[] | undefined): BigUint64Array | null {
  if (!sizes) return null;
  for (let dimension = 0; dimension < sizes.length; dimension++) cell[dimension] = BigInt(sizes[dimension]);
  return cell;
}

export class KernelHandle {
  readonly handle: Handle;
  readonly connection: Connection;
  readonly #current: unknown[] = [];

  /** The kernel keeps its program alive. */
  constructor(connection: Connection, program: Handle, name: string) {
    this.connection = connection;
    this.handle = create(connection.driver, "clCreateKernel", program, name);
  }

  /** An empty array has no buffer, and is passed as a null pointer. */
  setBuffer(position: number, buffer: DeviceBuffer | undefined): void {
    // Asking for the handle also marks a buffer in the host's memory as in use.
    const handle = buffer?.handle;
    if (this.#current[position] === (buffer ?? null)) return;
    pointerCell[0] = handle ?? 0n;
    this.setBytes(position, 8, pointerCell);
    this.#current[position] = buffer ?? null;
  }

  setScalar(position: number, type: RealDType, value: number | bigint): void {
    if (Object.is(this.#current[position], value)) return;
    cells[type] ??= hostArrayOf(type, 1);
    const cell = cells[type];
    cell[0] = is64BitInteger(type) ? BigInt(value) : Number(value);
    this.setBytes(position, DTYPES[type].bytes, cell);
    this.#current[position] = value;
  }

  /** Any value by its bytes, or with `null`, that much local memory. */
  setBytes(position: number, bytes: number, value: ArrayBufferView | null): void {
    this.#current[position] = undefined;
    check("clSetKernelArg", this.connection.driver.clSetKernelArg(this.handle, position, bytes, value));
  }

  enqueue({ global, local, offset }: WorkSizes, timed: boolean): Fence | undefined {
    const { driver, queue } = this.connection;
    const [origin, items, group] = [filled(offsetCell, offset), filled(globalCell, global), filled(localCell, local)];
    const launch = (event: BigUint64Array | null): number =>
      driver.clEnqueueNDRangeKernel(queue.handle, this.handle, global.length, origin, items, group, 0, null, event);
    if (timed) return queue.fenced("clEnqueueNDRangeKernel", launch, { timed });
    queue.send("clEnqueueNDRangeKernel", launch(null));
    return undefined;
  }

  release(): void {
    this.connection.release(() => this.connection.driver.clReleaseKernel(this.handle));
  }
}
