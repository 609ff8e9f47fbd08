// Makes a device's buffers. A card takes 10 µs to make a small one and 60 µs or more for any other, but 4 µs to make a part
// of one. So all but the largest are cut from slabs.
import { OutOfMemoryError } from "../../core/errors.js";
import { roundUp } from "../../core/shape.js";
import { type Block, Gaps } from "../../device/gaps.js";
import type { Connection, DeviceBuffer } from "./connection.js";
import { CL } from "./constants.js";
import { check, create, type Handle, words } from "./driver.js";

const LARGE_BYTES = 2 ** 20;
const PARTS_IN_SLAB = 32;
/** Finding a gap takes longer with each part. Past this many, small buffers are left to the driver. */
const MANY_PARTS = 4096;
/** Of the device's memory. One part keeps its whole slab from larger arrays, so all slabs together are bounded too. */
const SHARE = { part: 1 / 512, slab: 1 / 64, all: 1 / 8 };

interface Slab {
  readonly handle: Handle;
  readonly bytes: number;
  /** Small parts have slabs of their own, so that none keeps a large one. */
  readonly forLarge: boolean;
  readonly gaps: Gaps;
}

interface Place {
  readonly slab: Slab;
  readonly block: Block;
}

export interface Allocation extends DeviceBuffer {
  readonly place?: Place;
}

export class Slabs {
  readonly #connection: Connection;
  readonly #slabs = new Set<Slab>();
  #slabBytes = 0;
  #parts = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  allocate(bytes: number): Allocation {
    const { driver, hardware } = this.#connection;
    const fits = bytes <= SHARE.part * hardware.facts.memoryBytes && (bytes >= LARGE_BYTES || this.#parts < MANY_PARTS);
    const place = hardware.discrete && fits ? this.#placeFor(roundUp(bytes, hardware.partAlignment)) : undefined;
    if (!place) return { handle: this.#buffer(bytes) };
    this.#parts++;
    const region = [CL.CL_BUFFER_CREATE_TYPE_REGION, words(place.block.address, bytes)];
    try {
      return { handle: create(driver, "clCreateSubBuffer", place.slab.handle, CL.CL_MEM_READ_WRITE, ...region), place };
    } catch (error) {
      this.#giveBack(place);
      throw error;
    }
  }

  free({ handle, place }: Allocation): void {
    this.#connection.driver.clReleaseMemObject(handle);
    if (place) this.#giveBack(place);
  }

  /** A card's driver takes the memory only at the first use, so a large buffer gets one here. */
  #buffer(bytes: number): Handle {
    const { driver, context, queue, hardware } = this.#connection;
    const handle = create(driver, "clCreateBuffer", context, CL.CL_MEM_READ_WRITE, bytes, null);
    if (!hardware.discrete || bytes < LARGE_BYTES) return handle;
    const status = driver.clEnqueueCopyBuffer(queue.handle, handle, handle, 0, bytes - 1, 1, 0, null, null);
    if (status !== 0) driver.clReleaseMemObject(handle);
    check("clEnqueueCopyBuffer", status);
    return handle;
  }

  #placeFor(bytes: number): Place | undefined {
    const forLarge = bytes >= LARGE_BYTES;
    for (const slab of this.#slabs) {
      const block = slab.forLarge === forLarge && slab.gaps.take(bytes);
      if (block) return { slab, block };
    }
    const { memoryBytes } = this.#connection.hardware.facts;
    const parts = Math.min(PARTS_IN_SLAB, Math.floor((SHARE.slab * memoryBytes) / bytes));
    const slab = this.#newSlab(Math.max(LARGE_BYTES, parts * bytes), forLarge);
    return slab && { slab, block: slab.gaps.take(bytes) as Block };
  }

  #newSlab(bytes: number, forLarge: boolean): Slab | undefined {
    if (this.#slabBytes + bytes > SHARE.all * this.#connection.hardware.facts.memoryBytes) return undefined;
    try {
      const slab = { handle: this.#buffer(bytes), bytes, forLarge, gaps: new Gaps({ address: 0, bytes }) };
      this.#slabs.add(slab);
      this.#slabBytes += bytes;
      return slab;
    } catch (error) {
      if (error instanceof OutOfMemoryError) return undefined;
      throw error;
    }
  }

  #giveBack({ slab, block }: Place): void {
    slab.gaps.giveBack(block);
    this.#parts--;
    if (slab.gaps.largest < slab.bytes) return;
    this.#slabs.delete(slab);
    this.#slabBytes -= slab.bytes;
    this.#connection.driver.clReleaseMemObject(slab.handle);
  }
}
