// Filters the hum out of a rising tone, follows the tone through its spectrogram, and can save that as a picture.
// Usage: node examples/spectrogram.js [picture.png]
import * as cl from "clarray";

const fs = 8000;
const time = cl.arange(4 * fs).div(fs);
const chirp = time
  .mul(400)
  .add(300)
  .mul(time)
  .mul(2 * Math.PI)
  .sin();
const recording = chirp.add(
  time
    .mul(2 * Math.PI * 50)
    .sin()
    .mul(10),
);

// A notch: zeros on the unit circle at the hum's frequency, and poles just inside them.
const [turn, radius] = [2 * Math.cos((2 * Math.PI * 50) / fs), 0.99];
const clean = cl.signal.sosfilt([[1, -turn, 1, 1, -radius * turn, radius ** 2]], recording);

const { frequencies, times, values } = cl.signal.stft(clean, { fs, nperseg: 512, noverlap: 384 });
const decibels = values.abs().log10().mul(20);
const [peaks, levels] = [frequencies.take(decibels.argmax({ axis: 0 })), decibels.max({ axis: 0 })];

for (const [seconds, hertz, level] of cl.stack([times, peaks, levels], { axis: 1 }).get("25::50").toArray())
  console.log(`${seconds.toFixed(1)} s: ${hertz} Hz at ${level.toFixed(4)} dB`);

if (process.argv[2])
  await cl.image.write(process.argv[2], decibels.flip({ axis: 0 }).add(80).mul(3).clip(0, 255).astype("uint8"));
