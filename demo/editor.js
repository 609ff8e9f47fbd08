// The editor. Its snippets run in a worker, so that one that never ends can be stopped.
import * as cl from "./browser.js";
import { EXAMPLES } from "./examples.js";

let worker = null;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

async function showValue({ text, pixels }) {
  if (!pixels) return Object.assign(element("pre", text), { className: "value" });
  const canvas = element("canvas");
  await cl.image.draw(canvas, cl.array(pixels, { device: "embedded" }));
  return element("figure", canvas, element("figcaption", text));
}

function showLaunch(text) {
  const [title, ...lines] = text.trimEnd().split("\n");
  return element("details", element("summary", title), element("pre", lines.join("\n")));
}

export function editor(section, { example, code, run, stop, status }) {
  const [error, result, kernels] = [".error", ".result", ".kernels"].map((name) => section.querySelector(name));

  function setStatus(text, { running = false } = {}) {
    status.value = text;
    stop.disabled = !running;
  }

  function halt() {
    worker?.terminate();
    worker = null;
    setStatus("Stopped");
  }

  async function show({ data: { failure, values, plan, ms } }) {
    if (failure) {
      error.textContent = failure;
      return setStatus("Failed");
    }
    result.replaceChildren(...(await Promise.all(values.map(showValue))));
    kernels.replaceChildren(...plan.split(/^(?=Launch \d)/m).map(showLaunch));
    kernels.firstChild.open = true;
    setStatus(`Done in ${Math.round(ms)} ms, with any builds`);
  }

  function start() {
    if (!stop.disabled) halt();
    for (const output of [error, result, kernels]) output.replaceChildren();
    setStatus("Running…", { running: true });
    worker ??= new Worker(new URL("editor-worker.js", import.meta.url), { type: "module" });
    worker.onmessage = show;
    worker.onerror = (event) => {
      event.preventDefault();
      halt();
      error.textContent = event.message ?? "The worker did not load.";
    };
    worker.postMessage({ code: code.value, device: cl.defaultDevice().id });
  }

  if (example.length === 0) {
    example.append(...Object.keys(EXAMPLES).map((name) => new Option(name)));
    code.value = EXAMPLES[example.value];
  }
  example.onchange = () => {
    code.value = EXAMPLES[example.value];
    start();
  };
  code.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) start();
  };
  run.onclick = start;
  stop.onclick = halt;
  start();
  return () => {};
}
