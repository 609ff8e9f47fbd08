// Paints parts of the heap on a canvas. That shows a picture without a copy to the host, and since a 2D canvas can be read
// at once, it is also a page's only way to wait for the GPU without yielding.
import { DeviceError } from "../../core/errors.js";
import type { Driver } from "./driver.js";

const SHADER = `
struct Part { address: u32, width: u32, rows: u32 }
@group(0) @binding(0) var<uniform> part: Part;
@group(0) @binding(1) var<storage> heap: array<u32>;

@vertex fn cover(@builtin(vertex_index) k: u32) -> @builtin(position) vec4f {
  return vec4f(f32(k & 1u) * 4 - 1, f32(k & 2u) * 2 - 1, 0, 1);
}

@fragment fn picture(@builtin(position) at: vec4f) -> @location(0) vec4f {
  let colour = unpack4x8unorm(heap[part.address / 4u + u32(at.y) * part.width + u32(at.x)]);
  return vec4f(colour.rgb * colour.a, colour.a);
}

fn byteAt(k: u32) -> f32 {
  let at = select(part.address + k - 4u, k, k < 4u);
  return f32((heap[at / 4u] >> (8u * (at & 3u))) & 255u) / 255;
}

@fragment fn bytes(@builtin(position) at: vec4f) -> @location(0) vec4f {
  let first = 3u * (u32(at.y) % part.rows * part.width + u32(at.x));
  let colour = vec3f(byteAt(first), byteAt(first + 1u), byteAt(first + 2u));
  return vec4f(select(colour, 1 - colour, u32(at.y) >= part.rows), 1);
}`;

const FORMAT = "rgba8unorm";
/** A read takes rows of this many pixels, and at most this many at a time. */
const SHEET = { width: 1024, rows: 1024 };

const cannotBlock = (why: string): DeviceError =>
  new DeviceError(`This browser has no way to wait for the GPU: ${why}. Use \`await cl.gather(a)\` instead.`);

export class Painter {
  /** The most that `readNow` takes. */
  readonly maxBytes = 3 * SHEET.width * SHEET.rows - 4;
  readonly #driver: Driver;
  readonly #pipelines: Partial<Record<"picture" | "bytes", GPURenderPipeline>> = {};
  #made: { context: GPUCanvasContext; reader: OffscreenCanvasRenderingContext2D; part: GPUBuffer } | undefined;

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  get #tools(): { context: GPUCanvasContext; reader: OffscreenCanvasRenderingContext2D; part: GPUBuffer } {
    if (!this.#made) {
      const { device } = this.#driver;
      const context = new OffscreenCanvas(1, 1).getContext("webgpu") as GPUCanvasContext | null;
      const reader = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
      if (!context || !reader) throw cannotBlock("it has no off-screen canvas for WebGPU");
      context.configure({ device, format: FORMAT, alphaMode: "premultiplied" });
      const part = device.createBuffer({ size: 16, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
      this.#made = { context, reader, part };
    }
    return this.#made;
  }

  /** Takes RGBA bytes. The canvas is good until the next call. */
  picture(address: number, width: number, height: number): OffscreenCanvas {
    return this.#paint("picture", address, width, height, height);
  }

  /**
   * The heap's first word, and then `bytes` from `address`. A pixel takes three, since alpha would change them. Some
   * browsers add noise to what is read from a canvas, so each is painted again below, inverted.
   */
  readNow(address: number, bytes: number): Uint8Array {
    const { reader } = this.#tools;
    const pixels = Math.ceil((bytes + 4) / 3);
    const [width, rows] = [Math.min(pixels, SHEET.width), Math.ceil(pixels / SHEET.width)];
    Object.assign(reader.canvas, { width, height: 2 * rows });
    reader.drawImage(this.#paint("bytes", address, width, rows, 2 * rows), 0, 0);
    const { data } = reader.getImageData(0, 0, width, 2 * rows);
    const result = new Uint8Array(bytes + 4);
    for (let k = 0; k < result.length; k++) {
      const at = k + Math.floor(k / 3);
      result[k] = data[at];
      if (data[at] + data[at + data.length / 2] !== 255) throw cannotBlock("its canvas gave wrong pixels");
    }
    return result;
  }

  #paint(
    entryPoint: "picture" | "bytes",
    address: number,
    width: number,
    rows: number,
    height: number,
  ): OffscreenCanvas {
    const [{ device, heap }, { context, part }] = [this.#driver, this.#tools];
    if (!this.#pipelines[entryPoint]) {
      const module = device.createShaderModule({ code: SHADER });
      const fragment = { module, entryPoint, targets: [{ format: FORMAT } as const] };
      this.#pipelines[entryPoint] = device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment });
    }
    const pipeline = this.#pipelines[entryPoint];
    const canvas = context.canvas as OffscreenCanvas;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    device.queue.writeBuffer(part, 0, Uint32Array.of(address, width, rows));
    const entries = [part, heap as GPUBuffer].map((buffer, binding) => ({ binding, resource: { buffer } }));
    const encoder = device.createCommandEncoder();
    const view = context.getCurrentTexture().createView();
    const pass = encoder.beginRenderPass({ colorAttachments: [{ view, loadOp: "clear", storeOp: "store" }] });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.draw(3);
    pass.end();
    device.queue.submit([encoder.finish()]);
    return canvas;
  }
}
