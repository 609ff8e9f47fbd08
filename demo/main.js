// The frame of the page: it chooses the device, shows one part, and runs that part while it is in view.
//
// A part is a function that takes its section and the controls in it, and gives the function that makes one frame.
import * as cl from "./browser.js";
import { editor } from "./editor.js";
import { fluid } from "./fluid.js";
import { network } from "./network.js";
import { picture } from "./picture.js";

const parts = Object.entries({ fluid, picture, network, editor }).map(([name, start]) => ({
  start,
  link: document.querySelector(`nav a[href="#${name}"]`),
  section: document.querySelector(`[data-part=${name}]`),
  error: document.querySelector(`[data-part=${name}] .error`),
  frame: null,
}));

function showPart() {
  const chosen = parts.find(({ link }) => link.hash === location.hash) ?? parts[0];
  for (const part of parts) {
    part.section.hidden = part !== chosen;
    part.link.ariaCurrent = String(part === chosen);
  }
}

function inView({ section }) {
  const { top, bottom } = section.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

async function animate(part) {
  const controls = part.section.querySelector("form").elements;
  for (;;) {
    await new Promise(requestAnimationFrame);
    if (!inView(part) || part.error.textContent) continue;
    try {
      if (!part.frame) controls.status.value = "Building kernels…";
      part.frame ??= part.start(part.section, controls);
      await part.frame();
    } catch (error) {
      part.error.textContent = String(error);
      controls.status.value = "Failed";
    }
  }
}

function useDevice(id) {
  cl.setDefaultDevice(id);
  const threads = cl.defaultDevice().computeUnits;
  const notes = [];
  if (id === "webgpu") notes.push("Arrays become WGSL shaders.");
  else if (crossOriginIsolated) notes.push(`On the CPU, with ${threads} ${threads === 1 ? "thread" : "threads"}.`);
  else notes.push("On one thread, since the page is not isolated.");
  if (!cl.devices().some((device) => device.id === "webgpu")) notes.push("WebGPU is not available.");
  Object.assign(document.querySelector("#device-note"), {
    textContent: notes.join(" "),
    title: cl.deviceProblems().join("\n"),
  });
  for (const part of parts) {
    part.frame = null;
    part.error.textContent = "";
  }
}

addEventListener("hashchange", showPart);
addEventListener("submit", (event) => event.preventDefault());
showPart();

// A part that has failed rests until one of its controls is used.
for (const { section, error } of parts) {
  const resume = ({ target }) => target.matches("button, input, select") && error.replaceChildren();
  for (const type of ["click", "input"]) section.addEventListener(type, resume);
}

await cl.init();
const menu = document.querySelector("#device");
for (const { id, name, kind } of cl.devices()) {
  if (kind !== "sequential") menu.add(new Option(name, id, false, id === cl.defaultDevice().id));
}
menu.onchange = () => useDevice(menu.value);
useDevice(menu.value);

for (const part of parts) animate(part);
