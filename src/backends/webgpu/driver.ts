// All that calls the WebGPU API. In Node it runs in a worker, so that the caller can block on it, and gets there as source
// text. So `openDriver` may use nothing from outside but globals, and may not name an inner function.

export interface AdapterFacts {
  readonly name: string;
  readonly isSoftware: boolean;
  readonly maxHeapBytes: number;
  readonly maxBindings: number;
  readonly maxGroupSize: number;
  readonly maxGroups: number;
  readonly localMemoryBytes: number;
}

/** Work for the queue, in one command buffer. */
export interface Batch {
  /** The contents of the uniform buffer. */
  readonly args: Uint32Array<ArrayBuffer>;
  /** For each: its pipeline, its place in `args` in bytes, three counts of groups, and the start and size of each binding. */
  readonly dispatches: readonly (readonly number[])[];
  /** A part of the heap to fetch afterwards. Alone, it would take a second submission and a second wait. */
  readonly read: readonly [address: number, bytes: number] | undefined;
}

export interface Outcome {
  readonly startMs: number;
  readonly endMs: number;
  /** What the batch read. */
  data: ArrayBuffer | undefined;
}

/** Calls take effect in the order in which they are made. Those that fail reject with the reason. */
export interface Driver {
  readonly facts: AdapterFacts;
  readonly device: GPUDevice;
  heap: GPUBuffer | undefined;
  /** Keeps the heap's contents. */
  grow(bytes: number): Promise<void>;
  write(address: number, data: Uint8Array<ArrayBuffer>): void;
  /** The pipeline can be used at once. With `offThread`, only when this has resolved. */
  build(id: number, code: string, bindings: number, offThread: boolean): Promise<void>;
  discard(id: number): void;
  /** Resolves once the work is done. */
  submit(batch: Batch): Promise<Outcome>;
  /** Frees all memory and pipelines. */
  clear(): void;
}

export interface DriverSizes {
  readonly argumentBytes: number;
  readonly batchBytes: number;
}

/** Undefined if there is no adapter. */
export async function openDriver(
  gpu: GPU,
  { argumentBytes, batchBytes }: DriverSizes,
  onLoss: (reason: string) => void,
): Promise<Driver | undefined> {
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return undefined;
  const wanted = [
    ...["maxBufferSize", "maxStorageBufferBindingSize", "maxStorageBuffersPerShaderStage"],
    ...["maxComputeWorkgroupStorageSize", "maxComputeInvocationsPerWorkgroup"],
    ...["maxComputeWorkgroupSizeX", "maxComputeWorkgroupSizeY", "maxComputeWorkgroupSizeZ"],
  ];
  const requiredLimits = Object.fromEntries(wanted.map((name) => [name, Reflect.get(adapter.limits, name)]));
  const device = await adapter.requestDevice({ requiredLimits });
  void device.lost.then(({ message }) => onLoss(message));
  const { limits, queue } = device;
  const { description, vendor, architecture, device: model, isFallbackAdapter } = adapter.info;
  const { STORAGE, UNIFORM, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const args = device.createBuffer({ size: batchBytes + argumentBytes, usage: UNIFORM | COPY_DST });
  const pipelines = new Map<number, GPUComputePipeline>();
  const layouts: GPUBindGroupLayout[] = [];
  const groups = new Map<string, GPUBindGroup>();
  const MAX_GROUPS = 4096;
  /** A staging buffer up to this size is kept for the next read. */
  const KEPT_BYTES = 2 ** 22;
  let spare: GPUBuffer | undefined;
  let lastEnd = 0;

  const inner = {
    /** Errors don't throw in WebGPU, and arrive later. */
    async checked(work: () => void): Promise<void> {
      const kinds = ["validation", "internal", "out-of-memory"] as const;
      for (const kind of kinds) device.pushErrorScope(kind);
      work();
      const error = (await Promise.all(kinds.map(() => device.popErrorScope()))).find(Boolean);
      if (error) throw new Error(error.message);
    },

    layoutFor(bindings: number): GPUBindGroupLayout {
      layouts[bindings] ??= device.createBindGroupLayout({
        entries: Array.from({ length: bindings + 1 }, (_, binding) => ({
          binding,
          visibility: GPUShaderStage.COMPUTE,
          buffer: binding === 0 ? { type: "uniform", hasDynamicOffset: true } : { type: "storage" },
        })),
      });
      return layouts[bindings];
    },

    /** Making one takes several times as long as a dispatch, and a loop comes back to the same buffers. */
    groupFor(ranges: readonly number[]): GPUBindGroup {
      const key = ranges.join();
      if (!groups.has(key)) {
        const entries = [{ binding: 0, resource: { buffer: args, offset: 0, size: argumentBytes } }];
        for (let k = 0; k < ranges.length; k += 2) {
          const resource = { buffer: driver.heap as GPUBuffer, offset: ranges[k], size: ranges[k + 1] };
          entries.push({ binding: entries.length, resource });
        }
        if (groups.size >= MAX_GROUPS) groups.clear();
        groups.set(key, device.createBindGroup({ layout: inner.layoutFor(ranges.length / 2), entries }));
      }
      return groups.get(key) as GPUBindGroup;
    },

    encode({ args: words, dispatches }: Batch): GPUCommandEncoder {
      const encoder = device.createCommandEncoder();
      if (dispatches.length === 0) return encoder;
      queue.writeBuffer(args, 0, words);
      const pass = encoder.beginComputePass();
      for (const [id, offset, x, y, z, ...ranges] of dispatches) {
        pass.setPipeline(pipelines.get(id) as GPUComputePipeline);
        pass.setBindGroup(0, inner.groupFor(ranges), [offset]);
        pass.dispatchWorkgroups(x, y, z);
      }
      pass.end();
      return encoder;
    },

    takeStaging(size: number): GPUBuffer {
      const kept = size <= KEPT_BYTES ? spare : undefined;
      if (kept) spare = undefined;
      return kept ?? device.createBuffer({ size: Math.max(size, KEPT_BYTES), usage: MAP_READ | COPY_DST });
    },

    async download(staging: GPUBuffer, size: number): Promise<ArrayBuffer> {
      await staging.mapAsync(GPUMapMode.READ, 0, size);
      const data = staging.getMappedRange(0, size).slice(0);
      staging.unmap();
      if (size <= KEPT_BYTES && !spare) spare = staging;
      else staging.destroy();
      return data;
    },
  };

  const driver: Driver = {
    device,
    heap: undefined,
    facts: {
      name: [model && !/^0x/.test(model) ? model : `${vendor} ${architecture}`.trim(), description].find(Boolean) ?? "",
      isSoftware:
        isFallbackAdapter ||
        /llvmpipe|swiftshader|software|basic render/i.test(`${architecture} ${model} ${description}`),
      maxHeapBytes: Math.min(limits.maxBufferSize, limits.maxStorageBufferBindingSize),
      maxBindings: limits.maxStorageBuffersPerShaderStage,
      maxGroupSize: Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
      maxGroups: limits.maxComputeWorkgroupsPerDimension,
      localMemoryBytes: limits.maxComputeWorkgroupStorageSize,
    },

    async grow(size) {
      const old = driver.heap;
      groups.clear();
      try {
        await inner.checked(() => {
          driver.heap = device.createBuffer({ size, usage: STORAGE | COPY_SRC | COPY_DST });
          if (!old) return;
          const encoder = device.createCommandEncoder();
          encoder.copyBufferToBuffer(old, 0, driver.heap, 0, old.size);
          queue.submit([encoder.finish()]);
        });
      } catch (error) {
        driver.heap = old;
        throw error;
      }
      old?.destroy();
    },

    write(address, data) {
      queue.writeBuffer(driver.heap as GPUBuffer, address, data);
    },

    async build(id, code, bindings, offThread) {
      let pending: Promise<unknown> | undefined;
      await inner
        .checked(() => {
          const layout = device.createPipelineLayout({ bindGroupLayouts: [inner.layoutFor(bindings)] });
          const descriptor = { layout, compute: { module: device.createShaderModule({ code }) } };
          if (!offThread) pipelines.set(id, device.createComputePipeline(descriptor));
          else pending = device.createComputePipelineAsync(descriptor).then((pipeline) => pipelines.set(id, pipeline));
          pending?.catch(() => {});
        })
        .then(() => pending);
    },

    discard(id) {
      pipelines.delete(id);
    },

    async submit(batch) {
      const submitted = performance.timeOrigin + performance.now();
      const [address, size] = batch.read ?? [0, 0];
      const staging = size > 0 ? inner.takeStaging(size) : undefined;
      const accepted = inner.checked(() => {
        const encoder = inner.encode(batch);
        if (staging) encoder.copyBufferToBuffer(driver.heap as GPUBuffer, address, staging, 0, size);
        queue.submit([encoder.finish()]);
      });
      const [, data] = await Promise.all([
        accepted,
        staging ? inner.download(staging, size) : queue.onSubmittedWorkDone(),
      ]);
      const startMs = Math.max(submitted, lastEnd);
      lastEnd = performance.timeOrigin + performance.now();
      return { startMs, endMs: lastEnd, data: data ?? undefined };
    },

    clear() {
      for (const buffer of [driver.heap, spare]) buffer?.destroy();
      driver.heap = spare = undefined;
      for (const cache of [groups, pipelines]) cache.clear();
    },
  };
  return driver;
}
