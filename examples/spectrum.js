// Finds three tones under noise that is louder than they are, by averaging the spectra of windowed frames.
// Usage: node examples/spectrum.js
import * as cl from "clarray";

const [sampleRate, frames, frameLength] = [8000, 64, 4000];
const tones = { 440: 1, 1000: 0.5, 3150: 0.25 };

const time = cl.arange(frames * frameLength).div(sampleRate);
const noise = cl.random.generator(1).normal(time.shape).mul(2);
const signal = Object.entries(tones).reduce(
  (sum, [hertz, amplitude]) => sum.add(cl.sin(time.mul(2 * Math.PI * hertz)).mul(amplitude)),
  noise,
);

const hann = cl.linspace(0, Math.PI, frameLength, { endpoint: false }).sin().square();
const power = cl.fft.rfft(signal.reshape([frames, frameLength]).mul(hann)).meansq({ axis: 0 });
const aboveNoise = power.sub(power.median());

// The window spreads a tone over the bins next to its own, so only local peaks count.
const [below, middle, above] = [":-2", "1:-1", "2:"].map((part) => aboveNoise.get(part));
const { values, indices } = cl.where(middle.gt(below).and(middle.gt(above)), middle, 0).topK(3);
const frequencies = cl.fft
  .rfftfreq(frameLength, { d: 1 / sampleRate })
  .get("1:-1")
  .take(indices);
const amplitudes = values.sqrt().mul(2).div(hann.sum()).toArray();

for (const [rank, hertz] of frequencies.toArray().entries()) console.log(`${hertz} Hz: ${amplitudes[rank].toFixed(2)}`);
