// A card takes some 60 µs to make a buffer of any size, and 4 µs to make a part of one. So a size that keeps coming up,
// as in a loop, is cut from slabs of several.
import { OutOfMemoryError } from "../../core/errors.js";
import { roundUp } from "../../core/rounding.js";
import type { Connection, DeviceBuffer } from "./connection.js";
import { CL } from "./constants.js";
import { create, type Handle, words } from "./driver.js";

/** This many buffers of one size are made singly. */
const SINGLES = 2;
const MAX_PIECES = 32;
/** One piece keeps its whole slab, so these shares of the device's memory bound the waste. */
const SHARE = { one: 1 / 32, all: 1 / 16 };

interface Slab {
  readonly handle: Handle;
  readonly pieces: number;
  readonly stride: number;
  /** The pieces that are not in use. */
  readonly spare: number[];
}

/** The buffers of one size. */
interface Family {
  count: number;
  /** Those that have a piece to spare. */
  readonly slabs: Set<Slab>;
}

export interface Allocation extends DeviceBuffer {
  readonly bytes: number;
  readonly place?: { readonly slab: Slab; readonly piece: number };
}

export class Slabs {
  readonly #connection: Connection;
  readonly #families = new Map<number, Family>();
  #slabBytes = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  allocate(bytes: number): Allocation {
    const family = this.#families.get(bytes) ?? { count: 0, slabs: new Set<Slab>() };
    const slab = family.count < SINGLES ? undefined : this.#slabWithRoom(family, bytes);
    const allocation = slab ? this.#cut(family, slab, bytes) : { handle: this.#buffer(bytes), bytes };
    family.count++;
    this.#families.set(bytes, family);
    return allocation;
  }

  free({ handle, bytes, place }: Allocation): void {
    const family = this.#families.get(bytes) as Family;
    this.#connection.driver.clReleaseMemObject(handle);
    if (place) this.#giveBack(family, place.slab, place.piece);
    if (--family.count === 0) this.#families.delete(bytes);
  }

  #buffer(bytes: number): Handle {
    const { driver, context } = this.#connection;
    return create(driver, "clCreateBuffer", context, CL.CL_MEM_READ_WRITE, bytes, null);
  }

  #slabWithRoom({ slabs }: Family, bytes: number): Slab | undefined {
    const [known] = slabs;
    if (known) return known;
    const { discrete, partAlignment, facts } = this.#connection.hardware;
    const stride = roundUp(bytes, partAlignment);
    const room = Math.min(SHARE.one * facts.memoryBytes, SHARE.all * facts.memoryBytes - this.#slabBytes);
    const pieces = Math.min(MAX_PIECES, Math.floor(room / stride));
    const handle = discrete && pieces > 1 ? this.#residentBuffer(pieces * stride) : undefined;
    if (handle === undefined) return undefined;
    const slab = { handle, pieces, stride, spare: [...Array(pieces).keys()].reverse() };
    slabs.add(slab);
    this.#slabBytes += pieces * stride;
    return slab;
  }

  /** Undefined if memory is short. Drivers allocate lazily, so only a first use can tell. */
  #residentBuffer(bytes: number): Handle | undefined {
    const { driver, queue } = this.#connection;
    let handle: Handle | undefined;
    try {
      handle = this.#buffer(bytes);
      const status = driver.clEnqueueCopyBuffer(queue.handle, handle, handle, 0, bytes - 1, 1, 0, null, null);
      queue.send("clEnqueueCopyBuffer", status);
      return handle;
    } catch (error) {
      if (handle !== undefined) driver.clReleaseMemObject(handle);
      if (error instanceof OutOfMemoryError) return undefined;
      throw error;
    }
  }

  #cut(family: Family, slab: Slab, bytes: number): Allocation {
    const piece = slab.spare.pop() as number;
    if (slab.spare.length === 0) family.slabs.delete(slab);
    const region = [CL.CL_BUFFER_CREATE_TYPE_REGION, words(piece * slab.stride, bytes)];
    try {
      const handle = create(this.#connection.driver, "clCreateSubBuffer", slab.handle, CL.CL_MEM_READ_WRITE, ...region);
      return { handle, bytes, place: { slab, piece } };
    } catch (error) {
      this.#giveBack(family, slab, piece);
      throw error;
    }
  }

  #giveBack({ slabs }: Family, slab: Slab, piece: number): void {
    slabs.add(slab);
    if (slab.spare.push(piece) < slab.pieces) return;
    slabs.delete(slab);
    this.#slabBytes -= slab.pieces * slab.stride;
    this.#connection.driver.clReleaseMemObject(slab.handle);
  }
}
