// The system's MPI library, bound through koffi. Open MPI's handles are addresses, and MPICH's are integers.
import { existsSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { loadKoffi } from "#host/koffi";
import { DeviceError } from "../core/errors.js";
import type { Flavour, Launch } from "./launcher.js";

// p: pointer, i: int, h: handle.
const SIGNATURES = {
  Get_library_version: "pp",
  Init_thread: "ppip",
  Finalize: "",
  Error_string: "ipp",
  Comm_set_errhandler: "hh",
  Comm_rank: "hp",
  Comm_size: "hp",
  Test: "ppp",
  Isend: "pihiihp",
  Irecv: "pihiihp",
  Ibcast: "pihihp",
  Iallgather: "pihpihhp",
  Iallgatherv: "pihppphhp",
  Igatherv: "pihppphihp",
  Iscatterv: "ppphpihihp",
  Iallreduce: "ppihhhp",
} as const;

/** Open MPI's symbol, and MPICH's value. */
const HANDLES = {
  world: ["comm_world", 0x44000000],
  errorsReturn: ["errors_return", 0x54000001],
  sum: ["op_sum", 0x58000003],
  byte: ["byte", 0x4c00010d],
  int32: ["int32_t", 0x4c000439],
  int64: ["int64_t", 0x4c00083a],
  float32: ["float", 0x4c00040a],
  float64: ["double", 0x4c00080b],
} as const;

const FILES: Record<Flavour, string[]> = {
  "Open MPI": ["libmpi.so.40", "libmpi.40.dylib"],
  MPICH: ["libmpich.so.12", "libmpi.so.12", "libmpi.12.dylib"],
};

/** For the libraries that MPI loads, whose defaults harm a Node process. */
const SETTINGS = {
  // UCX would take over SIGSEGV, which V8 needs for WebAssembly.
  UCX_ERROR_SIGNALS: "",
  // It tests its memory hooks by moving the heap's end up and down. Where V8's code lies in the way, that cuts off a live page.
  UCX_MEM_EVENTS: "no",
  // hwloc would start the OpenCL drivers, which take over SIGSEGV too.
  HWLOC_COMPONENTS: "-opencl",
};

const TEXT_BYTES = 8192;

export type CallName = keyof typeof SIGNATURES;

export interface Library {
  readonly handles: Readonly<Record<keyof typeof HANDLES, unknown>>;
  readonly anySource: number;
  /** Throws MPI's error, if there is one. */
  call(name: CallName, ...args: unknown[]): void;
  /** Lets another process have the core, as it must when there are more ranks than cores. */
  yieldCore(): void;
}

function textFrom(fill: (text: Buffer, length: Int32Array) => void): string {
  const text = Buffer.alloc(TEXT_BYTES);
  fill(text, new Int32Array(1));
  return text.toString().split(/[\0\n]/)[0];
}

/**
 * koffi unloads a library at exit. Open MPI 5 and UCX have by then redirected `munmap` into their own code, so the process
 * would end in a segfault. Opening it again with RTLD_NODELETE keeps it in place.
 */
function keepLoaded(file: string): void {
  const [lazy, noDelete] = [1, process.platform === "darwin" ? 0x80 : 0x1000];
  loadKoffi().load(null).func("void *dlopen(const char *, int)")(file, lazy | noDelete);
}

function open(flavour: Flavour, file: string): Library {
  const library = loadKoffi().load(file, { global: true });
  const isOpenMpi = flavour === "Open MPI";
  const types: Record<string, string> = { p: "void *", i: "int", h: isOpenMpi ? "void *" : "int" };
  const functions = Object.fromEntries(
    Object.entries(SIGNATURES).map(([name, letters]) => {
      const parameters = [...letters].map((letter) => types[letter]);
      return [name, library.func(`MPI_${name}`, "int", parameters)];
    }),
  );
  const version = textFrom(functions.Get_library_version);
  if (version.includes("Open MPI") !== isOpenMpi) throw new Error(`it is ${version.replace(/\s+/g, " ")}`);
  keepLoaded(file);
  const handles = Object.entries(HANDLES).map(([name, [symbol, value]]) => [
    name,
    isOpenMpi ? library.symbol(`ompi_mpi_${symbol}`) : value,
  ]);
  return {
    handles: Object.fromEntries(handles),
    anySource: isOpenMpi ? -1 : -2,
    call(name, ...args) {
      const status = functions[name](...args);
      if (status === 0) return;
      throw new DeviceError(`MPI_${name} failed: ${textFrom((...rest) => functions.Error_string(status, ...rest))}`);
    },
    yieldCore: library.func("int sched_yield()"),
  };
}

/** A launcher outside the system's folders, as conda's is, has its own library beside it, which must come first. */
function filesOf(flavour: Flavour): string[] {
  try {
    const folder = join(readlinkSync(`/proc/${process.ppid}/exe`), "../../lib");
    return [...FILES[flavour].map((file) => join(folder, file)).filter(existsSync), ...FILES[flavour]];
  } catch {
    // Only Linux has /proc, and Slurm's daemon belongs to root.
    return FILES[flavour];
  }
}

export function loadLibrary({ launcher, flavours }: Launch): Library {
  for (const [name, value] of Object.entries(SETTINGS)) process.env[name] ??= value;
  const override = process.env.CLARRAY_MPI_LIBRARY;
  const failures: string[] = [];
  for (const flavour of flavours) {
    for (const file of override ? [override] : filesOf(flavour)) {
      try {
        return open(flavour, file);
      } catch (error) {
        failures.push(`${file}: ${(error as Error).message}`);
      }
    }
  }
  throw new DeviceError(
    `world: ${launcher}'s launcher started this process, but the MPI library can't be loaded (${failures[0]}). ` +
      "Install it, or set CLARRAY_MPI_LIBRARY to its path.",
  );
}
