// Draws docs/performance.svg from the first two tables of docs/performance.md. Usage: node scripts/chart.js
import { readFileSync, writeFileSync } from "node:fs";

const PANELS = [
  { title: "NVIDIA H100", table: 0, column: "ratio" },
  { title: "Two CPU cores, no driver", table: 1, column: "embedded ratio" },
];
const [WORKLOADS, WIDTH, ROW, TOP, PER_DOUBLING] = [10, 380, 22, 58, 52];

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

function drawPanel({ title, table, column }, position) {
  const [header, , ...rows] = tables[table];
  const [left, even] = [position * WIDTH + 12, position * WIDTH + 130];
  const bars = rows.slice(0, WORKLOADS).map((row, k) => {
    const ratio = Number(row[header.indexOf(column)]);
    const [y, length] = [TOP + k * ROW, Math.round(Math.log2(ratio) * PER_DOUBLING)];
    return `<text x="${left}" y="${y + 12}">${row[0]}</text>
<rect x="${even + Math.min(0, length)}" y="${y}" width="${Math.abs(length)}" height="16" fill="${ratio < 1 ? "#c4622d" : "#2a7ab0"}"/>
<text x="${even + Math.max(0, length) + 5}" y="${y + 12}">${ratio}×</text>`;
  });
  return `<text x="${left}" y="46" font-weight="bold">${title}</text>
${bars.join("\n")}
<path d="M${even} ${TOP - 4}v${WORKLOADS * ROW + 2}" stroke="#555"/>`;
}

const [width, height] = [PANELS.length * WIDTH, TOP + WORKLOADS * ROW + 8];
writeFileSync(
  "docs/performance.svg",
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="12" fill="#222">
<title>Speed of clarray over the fastest peer</title>
<rect width="${width}" height="${height}" fill="#fff"/>
<text x="12" y="22" font-size="14">Speed of clarray over the fastest of CuPy, NumPy, PyTorch, JAX and OpenCV (logarithmic)</text>
${PANELS.map(drawPanel).join("\n")}
</svg>
`,
);
