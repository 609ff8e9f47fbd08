"""Times the cases of vision.js in OpenCV and CuPy, and checks its results. Usage: vision.py FOLDER NAME..."""
import importlib.util, json, sys, time
from types import SimpleNamespace

import cv2
import numpy as np

folder, *names = sys.argv[1:]
host = SimpleNamespace(**np.load(f"{folder}/inputs.npz"))
rgb, gray, rgba = host.rgb, host.gray, host.rgba
height, width = gray.shape
mask, speckles = host.mask.view(np.uint8), host.speckles.view(np.uint8)
ycrcb, white = np.ascontiguousarray(host.ycbcr[..., [0, 2, 1]]), np.full_like(rgb, 255)
turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 20, 1)
EDGE = {"borderType": cv2.BORDER_REPLICATE}
WARP_EDGE = {"borderMode": cv2.BORDER_REPLICATE}


def lay_on(base):
    alpha = cv2.multiply(cv2.extractChannel(rgba, 3), 1 / 255, dtype=cv2.CV_32F)
    return cv2.blendLinear(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), base, alpha, cv2.subtract(1.0, alpha))


def within(tolerance, share=1.0):
    """At least this share of the values are no further apart."""
    return lambda got, wanted: np.mean(np.abs(got.astype(np.float32) - wanted) <= tolerance) >= share


def same_hsv(got, wanted):
    return np.abs((got - wanted).view(np.int8)).max() <= 1  # Hue wraps.


def same_regions(got, wanted):
    """OpenCV numbers the regions in another order."""
    renamed = np.zeros(wanted.max() + 1, np.int32)
    renamed[wanted] = got
    return got.max() == wanted.max() and np.array_equal(renamed[wanted], got)


# OpenCV rounds places to 1/32 of a pixel, takes Lab from coarse tables, and on its way from HSV divides a turn into 255.
OPENCV = {
    "contain": (lambda: cv2.resize(rgb, (400, 300), interpolation=cv2.INTER_AREA), within(1)),
    "cover": (lambda: cv2.resize(rgb, (533, 400), interpolation=cv2.INTER_AREA)[:, 66:466], within(1)),
    "composite": (lambda: lay_on(rgb), within(1)),
    "flatten": (lambda: lay_on(white), within(1)),
    "gaussian of sigma 2": (lambda: cv2.GaussianBlur(rgb, (17, 17), 2, **EDGE), within(1)),
    "box 5 by 21": (lambda: cv2.blur(gray, (21, 5), **EDGE), within(1)),
    "dilate a mask 3 by 15": (lambda: cv2.dilate(mask, np.ones((3, 15), np.uint8), **EDGE), within(0)),
    "remap": (lambda: cv2.remap(rgb, host.x, host.y, cv2.INTER_LINEAR, **WARP_EDGE), within(1, 0.999)),
    "warpPerspective": (
        lambda: cv2.warpPerspective(
            rgb, host.perspective, (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, **WARP_EDGE
        ),
        within(1, 0.999),
    ),
    "rotate": (lambda: cv2.warpAffine(rgb, turn, (width, height), **WARP_EDGE), within(1, 0.999)),
    "rgb to hsv": (lambda: cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV_FULL), same_hsv),
    "hsv to rgb": (lambda: cv2.cvtColor(host.hsv, cv2.COLOR_HSV2RGB_FULL), within(7)),
    "rgb to lab": (lambda: cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), within(1, 0.999)),
    "lab to rgb": (lambda: cv2.cvtColor(host.lab, cv2.COLOR_Lab2RGB), within(1, 0.999)),
    "rgb to ycbcr": (
        lambda: cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb),
        lambda got, wanted: within(1)(got, wanted[..., [0, 2, 1]]),
    ),
    "ycbcr to rgb": (lambda: cv2.cvtColor(ycrcb, cv2.COLOR_YCrCb2RGB), within(1)),
    "otsu": (lambda: cv2.threshold(gray, 0, 255, cv2.THRESH_OTSU)[1], within(0)),
    "matchTemplate": (lambda: cv2.matchTemplate(gray, host.template, cv2.TM_CCOEFF_NORMED), within(1e-3, 0.999)),
    "distanceTransform": (lambda: cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE), within(1e-3)),
    "label": (lambda: cv2.connectedComponents(mask)[1], same_regions),
    "label of speckles": (lambda: cv2.connectedComponents(speckles)[1], same_regions),
    "canny": (lambda: cv2.Canny(gray, 20, 50), within(0)),
}


def cupy_cases():
    """The operations that CuPy has, each waiting for its result."""
    if not importlib.util.find_spec("cupy"):
        return {}
    import cupy
    from cupyx.scipy import ndimage

    gpu = SimpleNamespace(**{name: cupy.asarray(a) for name, a in vars(host).items()})
    places, corners = cupy.stack([gpu.y, gpu.x]), cupy.ones((3, 3), bool)
    linear = {"order": 1, "mode": "nearest"}
    cases = {
        "gaussian of sigma 2": lambda: ndimage.gaussian_filter(gpu.rgb, (2, 2, 0), mode="nearest"),
        "box 5 by 21": lambda: ndimage.uniform_filter(gpu.gray, (5, 21), mode="nearest"),
        "dilate a mask 3 by 15": lambda: ndimage.maximum_filter(gpu.mask.view(np.uint8), (3, 15), mode="nearest"),
        "remap": lambda: cupy.stack([ndimage.map_coordinates(gpu.rgb[..., c], places, **linear) for c in range(3)], 2),
        "rotate": lambda: ndimage.rotate(gpu.rgb, 20, reshape=False, **linear),
        "distanceTransform": lambda: ndimage.distance_transform_edt(gpu.mask, float64_distances=False),
        "label": lambda: ndimage.label(gpu.mask, corners),
        "label of speckles": lambda: ndimage.label(gpu.speckles, corners),
    }
    return {name: lambda run=run: (run(), cupy.cuda.runtime.deviceSynchronize()) for name, run in cases.items()}


def timed(run):
    """As timing.js does it."""

    def once():
        start = time.perf_counter()
        run()
        return (time.perf_counter() - start) * 1e3

    once()
    runs = 3 if once() > 300 else 9
    return sorted(once() for _ in range(runs))[runs // 2]


CUPY = cupy_cases()
for name in names:
    run, agrees = OPENCV[name]
    got, wanted = np.load(f"{folder}/{name}.npy"), run()
    row = {"name": name, "opencv": timed(run), "agrees": got.shape == wanted.shape and bool(agrees(got, wanted))}
    if name in CUPY:
        row["cupy"] = timed(CUPY[name])
    print(json.dumps(row), flush=True)
