// clarray/mpi alone, and under Open MPI and MPICH on this machine's loopback.
import { availableParallelism } from "node:os";
import { afterEach, describe, expect, test, vi } from "vitest";
import { place, useProviders } from "../../src/device/registry.js";
import * as cl from "../../src/index.js";
import { findLaunch, shareGpus } from "../../src/mpi/launcher.js";
import { loneLink } from "../../src/mpi/lone-link.js";
import { World } from "../../src/mpi/world.js";
import { available, backendLike, EXHAUSTIVE } from "../support/common.js";
import { embedded } from "../support/devices.js";
import { run } from "../support/files.js";

const JOB = "test/support/mpi-job.js";

const OPEN_MPI_5 = process.env.OPEN_MPI_5_PREFIX ?? "/opt/ompi5";

const LAUNCHERS = {
  "mpiexec.openmpi": {
    args: ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"],
    env: { OMPI_MCA_pml: "ob1", OMPI_MCA_btl: "self,vader", OMPI_MCA_oob_tcp_if_include: "lo" },
  },
  "mpiexec.mpich": { args: ["-launcher", "fork", "-iface", "lo", "-hosts", "127.0.0.1"], env: { UCX_TLS: "self,sm" } },
  // Open MPI 5 is newer than Debian's. This is where `micromamba create -p /opt/ompi5 -c conda-forge "openmpi>=5"` puts it.
  [`${OPEN_MPI_5}/bin/mpiexec`]: {
    optional: true,
    args: ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"],
    env: { OMPI_MCA_pml: "ob1", OMPI_MCA_btl: "self,sm" },
  },
};

test("without a launcher there is one rank", () => {
  expect(run([process.execPath, JOB, "everything"])).toMatchObject({
    stderr: "",
    stdout: expect.stringContaining("rank 0 of 1"),
  });
});

test("the arrays of a tree travel in one message for each dtype", async () => {
  const link = loneLink();
  const sum = vi.spyOn(link, "sum");
  const tree = Array.from({ length: 50 }, (_, k) => cl.full([k], k, { dtype: k % 2 ? "float32" : "int32" }));
  const total = await new World(link).allreduce(tree);
  expect(sum).toHaveBeenCalledTimes(2);
  expect(total[3].toArray()).toEqual([3, 3, 3]);
});

test("a launcher without its library is a clear error", () => {
  const { status, stderr } = run([process.execPath, JOB, "everything"], {
    PMI_SIZE: "2",
    CLARRAY_MPI_LIBRARY: "no-such-mpi.so",
  });
  expect(status).toBe(1);
  expect(stderr).toMatch(/DeviceError: world: MPICH's launcher .*no-such-mpi.so/);
});

describe("the ranks on a machine take its GPUs in turn", () => {
  afterEach(() => vi.unstubAllEnvs());

  test.each([
    ["", ["a", "b", "a"]],
    ["gpu", ["a", "b", "a"]],
    ["a", ["a", "a", "a"]],
  ])('with CLARRAY_DEVICE="%s"', (selector, expected) => {
    vi.stubEnv("CLARRAY_DEVICE", selector);
    const backends = ["a", "b"].map((id) => backendLike(embedded.backend, { id, kind: "gpu" }));
    const taken = [0, 1, 2].map((localRank) => {
      useProviders([() => ({ backends, problems: [] })]);
      shareGpus(localRank);
      return cl.defaultDevice().id;
    });
    expect(taken).toEqual(expected);
  });

  test("but not one of a lesser class, and fallback stays on", () => {
    vi.stubEnv("CLARRAY_DEVICE", "");
    const backends = [
      { id: "integrated" },
      { id: "a", standing: "discrete" },
      { id: "float32 only", standing: "discrete", traits: { float64: false } },
      { id: "b", standing: "discrete" },
    ].map((facts) => backendLike(embedded.backend, { kind: "gpu", ...facts }));
    const taken = [0, 1, 2, 3].map((localRank) => {
      useProviders([() => ({ backends, problems: [] })]);
      shareGpus(localRank);
      expect(place().chosen).toBe(false);
      return cl.defaultDevice().id;
    });
    expect(taken).toEqual(["a", "b", "a", "b"]);
  });
});

describe("under Slurm", () => {
  afterEach(() => vi.unstubAllEnvs());
  const BATCH = { SLURM_NTASKS: "11", SLURM_PROCID: "0" };
  const STEP = {
    ...BATCH,
    SLURM_STEP_NUM_TASKS: "11",
    SLURM_STEP_TASKS_PER_NODE: "4(x2),3",
    SLURM_NODEID: "2",
    SLURM_LOCALID: "1",
  };
  const launchWith = (variables) => {
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    return findLaunch();
  };

  test("a batch script is one rank", () => expect(launchWith(BATCH)).toBeUndefined());

  test("tasks that can't reach each other don't each do the whole job", () => {
    expect(() => launchWith(STEP)).toThrow(/srun started 11 tasks.*--mpi=pmix/);
  });

  test.each([
    [{ PMIX_RANK: "9" }, "Open MPI"],
    [{ PMI_SIZE: "11" }, "MPICH"],
  ])("srun with %j tries %s first", (variables, flavour) => {
    const launch = launchWith({ ...STEP, ...variables });
    expect(launch).toMatchObject({ size: 11, localRank: 1, localSize: 3 });
    expect(launch.flavours[0]).toBe(flavour);
  });

  test("an mpiexec inside a job has the last word", () => {
    const launch = launchWith({ ...STEP, PMI_SIZE: "4", MPI_LOCALRANKID: "3", MPI_LOCALNRANKS: "4" });
    expect(launch).toMatchObject({ launcher: "MPICH", size: 4, localRank: 3 });
  });
});

for (const [launcher, { args, env, optional }] of Object.entries(LAUNCHERS)) {
  const isThere = available(optional ? "Open MPI 5" : "mpi", run([launcher, "--version"]).status === 0);
  const launch = (ranks, ...script) =>
    run([launcher, ...args, "-n", String(ranks), process.execPath, ...script], { ...env, CLARRAY_THREADS: "" });

  describe.runIf(isThere)(launcher, EXHAUSTIVE, () => {
    test("every call is right on three ranks, which share the cores", () => {
      const { status, stdout, stderr } = launch(3, JOB, "everything");
      expect(status, stderr).toBe(0);
      const threads = [...stdout.matchAll(/of 3 has (\d+) threads/g)].map((match) => Number(match[1]));
      expect(threads).toHaveLength(3);
      expect(Math.max(...threads)).toBeLessThan(Math.max(availableParallelism(), 2));
    });

    test.each(
      [1, 2, 3].flatMap((ranks) => [
        ["heat", ranks, 0],
        ["kmeans", ranks, 1e-12],
      ]),
    )("%s on %i ranks agrees with one process", (name, ranks, tolerance) => {
      const { status, stdout, stderr } = launch(
        ranks,
        `examples/mpi-${name}.js`,
        ...(name === "heat" ? ["31", "25"] : ["1001", "5"]),
      );
      expect(status, stderr).toBe(0);
      expect(stdout, stderr).toContain(`${ranks} × `);
      expect(Number(stdout.match(/from one process: (.+)/)[1])).toBeLessThanOrEqual(tolerance);
    });

    test.runIf(process.platform === "linux")("joining takes nothing from a heap that can't grow", () => {
      expect(launch(1, "test/support/blocked-heap.js").stdout).toBe("0 bytes lost\n");
    });

    test("a message arrives although its sender exits at once", () => {
      expect(launch(2, JOB, "leavesAtOnce")).toMatchObject({ status: 0, stdout: "got 1000000\n" });
    });

    test.each([
      ["throws", /Error: late/],
      ["throwsEarly", /Error: early/],
      ["skipsCall", /barrier: rank 1 has ended without it/],
      ["neverSends", /receive: rank 1 has ended/],
      ["neverReceives", /has ended without receiving/],
    ])("a rank that %s ends the job, and says why", (scenario, reason) => {
      const { status, stderr, error } = launch(2, JOB, scenario);
      expect(error).toBeUndefined();
      expect(status).toBeGreaterThan(0);
      expect(stderr).toMatch(reason);
    });
  });
}
