// Grouped and rolling statistics of a table with gaps, as pandas' groupby and rolling give them. A gap is NaN.
// Usage: node examples/table-statistics.js [rows]
import * as cl from "clarray";

const row = cl.arange(Number(process.argv[2] ?? 1_000_000));
const station = row.square().mod(7).mul(10).add(100).astype("int32");
const signal = row.div(500).sin().mul(10).add(station.div(10)).add(row.mul(1.7).cos());
const isMissing = row.mod(11).eq(3).or(row.mod(1000).lt(40));
const reading = cl.where(isMissing, NaN, signal);

const { values: stations, inverseIndices: group } = station.uniqueInverse();
const isThere = reading.isNaN().not();

/** Combines the values of each group. Gaps count as `identity`, which changes nothing. */
function byGroup(values, op, identity) {
  const totals = cl.full([stations.size], identity);
  totals.set([group], cl.where(isThere, values, identity), { op });
  return totals;
}

const count = byGroup(1, "add", 0);
const mean = byGroup(reading, "add", 0).div(count);
const deviation = reading.sub(mean.take(group));
const std = byGroup(deviation.square(), "add", 0).div(count.sub(1)).sqrt();
const table = [stations, count, mean, std, byGroup(reading, "min", Infinity), byGroup(reading, "max", -Infinity)];

console.log("station count mean std min max");
for (const line of cl.stack(table, { axis: 1 }).toArray()) console.log(...line.map((x) => Number(x.toFixed(6))));

// Each row's window has it and the 49 rows before. The windows are a view, and are never stored.
const windows = reading.pad([49, 0], { value: NaN }).slidingWindowView(50);
const hasEnough = windows.isNaN().not().sum({ axis: 1 }).ge(25);
const [level, spread] = [windows.nanmean({ axis: 1 }), windows.nanstd({ axis: 1, ddof: 1 })].map((each) =>
  cl.where(hasEnough, each, NaN),
);

console.log(`rows without a rolling mean: ${level.isNaN().sum().item()}`);
console.log(`highest rolling mean: ${level.nanmax().item().toFixed(6)}`);
console.log(`mean rolling std: ${spread.nanmean().item().toFixed(6)}`);
