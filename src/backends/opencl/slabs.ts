// Makes a device's buffers. A card takes 60 µs or more to make one, and 4 µs to make a part of one, so those of middling
// size are cut from slabs. Drivers pool smaller ones themselves, and larger ones are worth their time.
import { OutOfMemoryError } from "../../core/errors.js";
import { roundUp } from "../../core/rounding.js";
import { type Block, Gaps } from "../../device/gaps.js";
import type { Connection, DeviceBuffer } from "./connection.js";
import { CL } from "./constants.js";
import { check, create, type Handle, words } from "./driver.js";

const SMALLEST_PART = 2 ** 20;
const PARTS_IN_SLAB = 32;
/** Of the device's memory. One part keeps its whole slab from larger arrays, so all slabs together are bounded too. */
const SHARE = { part: 1 / 512, slab: 1 / 64, all: 1 / 8 };

interface Slab {
  readonly handle: Handle;
  readonly bytes: number;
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

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  allocate(bytes: number): Allocation {
    const { driver, hardware } = this.#connection;
    const isPart = hardware.discrete && bytes >= SMALLEST_PART && bytes <= SHARE.part * hardware.facts.memoryBytes;
    const place = isPart ? this.#placeFor(roundUp(bytes, hardware.partAlignment)) : undefined;
    if (!place) return { handle: this.#buffer(bytes) };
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
    if (!hardware.discrete || bytes < SMALLEST_PART) return handle;
    const status = driver.clEnqueueCopyBuffer(queue.handle, handle, handle, 0, bytes - 1, 1, 0, null, null);
    if (status !== 0) driver.clReleaseMemObject(handle);
    check("clEnqueueCopyBuffer", status);
    return handle;
  }

  #placeFor(bytes: number): Place | undefined {
    for (const slab of this.#slabs) {
      const block = slab.gaps.take(bytes);
      if (block) return { slab, block };
    }
    const { memoryBytes } = this.#connection.hardware.facts;
    const slab = this.#newSlab(bytes * Math.min(PARTS_IN_SLAB, Math.floor((SHARE.slab * memoryBytes) / bytes)));
    return slab && { slab, block: slab.gaps.take(bytes) as Block };
  }

  #newSlab(bytes: number): Slab | undefined {
    if (this.#slabBytes + bytes > SHARE.all * this.#connection.hardware.facts.memoryBytes) return undefined;
    try {
      const slab = { handle: this.#buffer(bytes), bytes, gaps: new Gaps({ address: 0, bytes }) };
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
    if (slab.gaps.largest < slab.bytes) return;
    this.#slabs.delete(slab);
    this.#slabBytes -= slab.bytes;
    this.#connection.driver.clReleaseMemObject(slab.handle);
  }
}
