// How a device's abilities beyond OpenCL 1.2 are found and stated.
import type { Traits } from "../../device/backend.js";
import type { Dialect } from "./dialect.js";

/** A device's answers to `clGetDeviceInfo`. */
export interface DeviceQueries {
  has(extension: string): boolean;
  text(property: number): string;
  number(property: number): number;
  /** A list of `size_t`. */
  numbers(property: number): number[];
}

export interface Extras {
  readonly traits?: Partial<Traits>;
  readonly dialect?: Partial<Dialect>;
}
