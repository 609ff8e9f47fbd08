// Cosine and Hermitian transforms, and `cl.signal`.
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";
import { embedded } from "../support/devices.js";

const { signal } = cl;

testAnswers(
  [
    [
      ({ z }) => [1, 2, 3, 4].map((type) => cl.fft.dct(z, { type })),
      "complex128[3] -2.5 1 0.5 5 5.5 -3",
      "complex128[3] -1 0 0.86602540378 8.6602540378 5.5 -3",
      "complex128[3] -1.9641016151 0.73205080757 0 8 4.9641016151 -2.7320508076",
      "complex128[3] -0.63775642707 3.7250025969 3.5355339059 5.6568542495 4.3119910412 -6.1744923397",
    ],
    [
      ({ f }) => [1, 2, 3, 4].map((type) => cl.fft.idct(f, { type, norm: "ortho" })),
      "float32[4] 4.047461 -6.371369 4.499229 -0.1751108",
      "float32[4] 2.608221 -7.017447 4.517447 0.8917784",
      "float32[4] 4.75 -6.252602 3.75 1.236922",
      "float32[4] 1.453024 -4.653471 6.700814 -2.929677",
    ],
    [
      ({ v, u, m }) => [cl.fft.dct(m, { axis: 0, n: 3, norm: "forward" }), cl.fft.idct(u), cl.fft.dct(v, { n: 1 })],
      "float64[3,3] 1.6666666667 1.6666666667 0.33333333333 0.28867513459 1.443375673 -0.57735026919 -1.1666666667 0.83333333333 -1.3333333333",
      "float64[4] 50.619308549 -34.140637709 83.079977537 0.44135162323",
      "float64[1] 6",
    ],
    [
      ({ f, z }) => [cl.fft.hfft(z, { n: 5, norm: "forward" }), cl.fft.ihfft(f, { norm: "ortho" })],
      "float64[5] -0.4 -0.53393669061 2.2853989148 -0.4673649261 0.11590270186",
      "complex64[3] 4.75 0 -1.25 -5 -1.25 0",
    ],
    [
      () =>
        ["boxcar", "blackmanharris", "nuttall", "flattop", "bartlett", "triang"].map((name) =>
          signal.getWindow(name, 4),
        ),
      "float64[4] 1 1 1 1",
      "float64[4] 6e-05 0.21747 1 0.21747",
      "float64[4] 0.0003628 0.2269824 1 0.2269824",
      "float64[4] -0.000421051 -0.05473684 1.000000003 -0.05473684",
      "float64[4] 0 0.5 1 0.5",
      "float64[4] 0.33333333333 0.66666666667 1 0.66666666667",
    ],
    [
      () =>
        ["triang", ["kaiser", 14], ["gaussian", 2], ["tukey", 0.7]].map((name) =>
          signal.getWindow(name, 6, { fftbins: false }),
        ),
      "float64[6] 0.16666666667 0.5 0.83333333333 0.83333333333 0.5 0.16666666667",
      "float64[6] 7.7268668353e-06 0.068153743194 0.76150939909 0.76150939909 0.068153743194 7.7268668353e-06",
      "float64[6] 0.45783336177 0.75483960199 0.96923323448 0.96923323448 0.75483960199 0.45783336177",
      "float64[6] 0 0.61126046698 1 1 0.61126046698 0",
    ],
    [
      () => [signal.getWindow("hann", 1), signal.getWindow(["kaiser", 80], 5, { dtype: "float32" })],
      "float64[1] 1",
      "float32[5] 0 1.25868e-07 0.2006707 0.2006707 1.25868e-07",
    ],
    [
      ({ m, a }) => ["full", "same", "valid"].map((mode) => signal.fftconvolve(m, a, { mode })),
      "float64[4,5] 1 7 8 -4 0 7 22 -4 28 -8 14 8 36 18 2 8 8 26 6 15",
      "float64[2,3] 22 -4 28 8 36 18",
      "float64[2,1] -4 36",
    ],
    [
      ({ v, f, z, m, none }) => [
        signal.fftconvolve(m, z.atleast2d(), { axes: 1 }),
        signal.fftconvolve(f, f),
        signal.fftconvolve(none, v),
      ],
      "complex128[2,5] 1 2 3 11 -11.5 -2 6.5 -17 -1 6 4 8 -8 4 5 -6 -6 3 1.5 -9",
      "float32[7] 0.250001 -1.999998 7.000002 -4 -23 48 64",
      "float64[0]",
    ],
    [
      ({ v, f, z, m, x }) => [
        signal.resample(v, 4),
        signal.resample(f, 7),
        signal.resample(z, 2),
        signal.resample(m, 3),
        signal.resample(x, 4, { window: "hann" }),
      ],
      "float64[4] 4.25 1.2946581987 0.25 1.8720084679",
      "float32[7] 0.4999999 -2.174444 -1.658383 0.9421112 5.280948 8.090896 5.64387",
      "complex128[2] 1 2 -1.3333333333 -2",
      "float64[3,3] 1 5 -2 3.25 1.25 1.75 3.25 1.25 1.75",
      "float64[4] 1.3825405386 2.7064092879 1.6082898341 1.7844607841",
    ],
    [
      ({ v, w, f }) => [signal.resample(f.mul({ re: 1, im: 2 }), 6), signal.resample(v, 6, { window: w })],
      "complex64[6] 0.5 1 -2.267627 -4.535254 -1.017627 -2.035254 3 6 7.642627 15.28525 6.392627 12.78525",
      "float64[6] 9.4166666667 10.854166667 -7.5208333333 -0.58333333333 -20.395833333 31.229166667",
    ],
    [
      ({ w, f, z, m, x }) => [
        signal.resamplePoly(x, 2, 6),
        signal.resamplePoly(f, 3, 2, { window: "hamming" }),
        signal.resamplePoly(m, 2, 1, { window: w }),
        signal.resamplePoly(z, 1, 2),
      ],
      "float64[4] 0.46808711741 3.0185727799 1.3943754028 1.9595819876",
      "float32[6] 0.5006882 -1.208925 -1.765131 3.004129 8.192787 5.771424",
      "float64[4,3] 18 10 8 72 80 10 13 25 -4 80 80 16",
      "complex128[2] -0.13314195606 1.3172178163 -0.38327132371 -1.1840758602",
    ],
    [
      ({ x }) => signal.stft(x, { nperseg: 5, noverlap: 1, fs: 2, boundary: "even", scaling: "psd" }),
      "float64[3] 0 0.4 0.8",
      "float64[4] 0 2 4 6",
      "complex128[3,4] 1.3591414039 0 3.3377502115 0 2.6922529872 0 1.180730359 0 -0.10222043277 0.7835833283 -2.1018878077 0.37941374888 -1.7791391955 1.1629970772 -0.15735247762 -0.95326231512 -0.57735026919 -0.12962321158 0.43301270189 -0.99331809036 0.43301270189 -1.1229413019 -0.43301270189 0.024755830546",
    ],
    [
      () => signal.stft(cl.array([1, 4, 2, 8]), { nperseg: 4, window: "boxcar", boundary: "odd" }).values,
      "complex128[3,3] 0.75 0 3.75 0 9 0 -0.25 1.5 -0.25 1 -3 1 -0.25 0 -2.25 0 -1 0",
    ],
    [
      ({ m }) => signal.stft(m.T.astype("complex64"), { axis: 0, nperseg: 2, nfft: 3, boundary: null }),
      "float32[3] 0 0.3333333 -0.3333333",
      "float32[2] 1 2",
      "complex64[3,2,2] 5 0 -2 0 0 0 3 0 -2.5 -4.330127 1 1.732051 0 0 -1.5 -2.598076 -2.5 4.330127 1 -1.732051 0 0 -1.5 2.598076",
    ],
    [
      ({ x }) => signal.istft(signal.stft(x, { nperseg: 5, noverlap: 3 }).values, { nperseg: 5, noverlap: 3, fs: 2 }),
      "float64[11] 0 0.5 1 1.5 2 2.5 3 3.5 4 4.5 5",
      "float64[11] 0 1 4 2 2 4 1 0 1 4 2",
    ],
    [
      ({ c }) => signal.istft(c, { freqAxis: 1, timeAxis: 0, window: "hamming", boundary: false }).values,
      "float64[6,2] 54 81 -4 -4 1.373608903 1.5453100159 -4 -4 0 0 -4 -4",
    ],
    [
      ({ x }) => signal.welch(x, { nperseg: 5, fs: 4, detrend: "linear", average: "median" }),
      "float64[3] 0 0.8 1.6",
      "float64[3] 0.28666407865 1.4412054649 1.5685661447",
    ],
    [
      ({ f, z, m }) => [
        signal.welch(z, { scaling: "spectrum" }),
        signal.welch(f).density,
        signal.welch(m.T, { axis: 0, window: m.get(0), detrend: false }).density,
      ],
      "float64[3] 0 0.33333333333 -0.33333333333",
      "float64[3] 1.3402777778 6.5998391703 2.4140497186",
      "float32[3] 1.041667 33.85417 0",
      "float64[2,2] 30 0.13333333333 34.2 5.0666666667",
    ],
  ],
  [embedded],
);
