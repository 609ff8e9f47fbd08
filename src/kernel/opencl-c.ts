// What programs and operations in OpenCL C share: the need for a driver, and build errors that show the user's line.
import { BuildError, DeviceError } from "../core/errors.js";
import type { Device } from "../device/device.js";
import type { NativeCompiler } from "../device/native.js";
import { deviceProblems, devices, type Placement, placementOf } from "../device/registry.js";

/** The best OpenCL device. */
export function openclDevice(subject: string): Device {
  const device = devices().find(({ backend }) => backend.native);
  if (device) return device;
  throw new DeviceError(
    `${subject}: OpenCL C needs an OpenCL device, and there is none. ${deviceProblems().join(" ")}`,
  );
}

export function compilerOf(subject: string, device: Device): NativeCompiler {
  if (device.backend.native) return device.backend.native;
  const { id } = openclDevice(subject);
  throw new DeviceError(
    `${subject}: ${device} can't run OpenCL C. Put the arrays on an OpenCL device, as in a.to("${id}").`,
  );
}

/** Work moves to an OpenCL device, unless the user chose where it is. */
export const openclPlacement = (subject: string, wanted: Placement): Placement =>
  wanted.chosen || wanted.device.backend.native ? wanted : placementOf(openclDevice(subject), false);

/** The user's text, and the name under which the compiler reports its lines. */
export class Listing {
  readonly text: string;
  readonly #label: string;

  constructor(label: string, text: string) {
    this.text = text;
    this.#label = label.replace(/[^\w.-]/g, "_");
  }

  get numbered(): string {
    return `#line 1 "${this.#label}"\n${this.text}\n`;
  }

  /** Runs a build. If it fails, the error starts with the compiler's first message and the line that it is about. */
  building<T>(subject: string, build: () => T): T {
    try {
      return build();
    } catch (cause) {
      if (!(cause instanceof BuildError)) throw cause;
      const { log } = cause;
      const message = log.split("\n").find((line) => /\berror\b/i.test(line)) ?? cause.message;
      const [, row, column] = /^:(\d+):(\d+)/.exec(message.split(this.#label)[1] ?? "") ?? [];
      const line = this.text.split(/\r?\n/)[Number(row) - 1]?.replaceAll("\t", " ");
      const margin = `  ${row} | `;
      const excerpt = line === undefined ? "" : `\n${margin}${line}\n${"^".padStart(margin.length + Number(column))}`;
      throw new BuildError(`${subject}: ${message.trim()}${excerpt}`, log, { cause });
    }
  }
}
