// Sends uploads of mixed sizes and kinds to the port of service.js, and tells it of each answer.
import { uniform } from "./data.js";
import { photo } from "./photos.js";

const FILES = 150;
/** Each has a format, its channels and its longest side. The least is 64. */
const KINDS = [
  ["jpeg", 3, 4000],
  ["jpeg", 3, 4000],
  ["jpeg", 1, 2000],
  ["png", 3, 1200],
  ["png", 4, 1200],
  ["webp", 3, 1600],
];
const [port, count, atOnce] = process.argv.slice(2).map(Number);

const files = [];
for (let k = 0; k < FILES; k++) {
  const [format, channels, longest] = KINDS[k % KINDS.length];
  const long = Math.round(64 * (longest / 64) ** uniform());
  const short = Math.round(long * (0.4 + 0.6 * uniform()));
  files.push(await photo(...(uniform() < 0.7 ? [long, short] : [short, long]), format, channels));
}

let sent = 0;
async function send() {
  while (sent++ < count) {
    const body = files[Math.floor(uniform() * FILES)];
    const response = await fetch(`http://127.0.0.1:${port}`, { method: "POST", body });
    const answer = Buffer.from(await response.arrayBuffer());
    if (!response.ok) throw new Error(`${response.status}: ${answer}`);
    process.send("answered");
  }
}
await Promise.all(Array.from({ length: atOnce }, send));
