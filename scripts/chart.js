// Draws docs/performance.svg from the first two tables of docs/performance.md. Usage: node scripts/chart.js
import { readFileSync, writeFileSync } from "node:fs";

const PANELS = [
  { title: "H100", table: 0, column: "ratio" },
  { title: "Two CPU cores, no driver", table: 1, column: "embedded ratio" },
];
const [WIDTH, ROW, TOP, LABEL, BARS] = [380, 18, 58, 84, 230];

const tables = readFileSync("docs/performance.md", "utf8")
  .match(/^(\|.*\n)+/gm)
  .map((table) =>
    table
      .trim()
      .split("\n")
      .map((line) =>
        line
          .split("|")
          .slice(1, -1)
          .map((cell) => cell.trim()),
      ),
  );

/** Each workload that has a peer, with its ratio. */
function readRatios({ table, column }) {
  const [header, , ...rows] = tables[table];
  return rows.map((row) => [row[0], Number(row[header.indexOf(column)])]).filter(([, ratio]) => ratio > 0);
}

const panels = PANELS.map((panel) => ({ ...panel, rows: readRatios(panel) }));
// The panels share one scale, on which the longest bars to either side just fit.
const doublings = panels.flatMap(({ rows }) => rows.map(([, ratio]) => Math.log2(ratio)));
const [least, most] = [Math.min(0, ...doublings), Math.max(1, ...doublings)];
const pixels = (count) => Math.round((count * BARS) / (most - least));

function drawPanel({ title, rows }, position) {
  const left = position * WIDTH + 12;
  const even = left + LABEL + pixels(-least);
  const mean = 2 ** (rows.reduce((sum, [, ratio]) => sum + Math.log2(ratio), 0) / rows.length);
  const bars = rows.map(([name, ratio], k) => {
    const [y, length] = [TOP + k * ROW, pixels(Math.log2(ratio))];
    return `<text x="${left}" y="${y + 11}">${name}</text>
<rect x="${even + Math.min(0, length)}" y="${y}" width="${Math.abs(length)}" height="14" fill="${ratio < 1 ? "#c4622d" : "#2a7ab0"}"/>
<text x="${even + Math.max(0, length) + 5}" y="${y + 11}">${ratio}×</text>`;
  });
  return `<text x="${left}" y="46" font-weight="bold">${title}: geometric mean ${mean.toFixed(2)}×</text>
${bars.join("\n")}
<path d="M${even} ${TOP - 4}v${rows.length * ROW + 4}" stroke="#555"/>`;
}

const [width, height] = [panels.length * WIDTH, TOP + Math.max(...panels.map(({ rows }) => rows.length)) * ROW + 8];
writeFileSync(
  "docs/performance.svg",
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="12" fill="#222">
<title>Speed of clarray over the fastest peer</title>
<rect width="${width}" height="${height}" fill="#fff"/>
<text x="12" y="22" font-size="14">Speed of clarray over the fastest of CuPy, NumPy, PyTorch, JAX and OpenCV (logarithmic)</text>
${panels.map(drawPanel).join("\n")}
</svg>
`,
);
