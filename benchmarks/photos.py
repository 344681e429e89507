"""Measure the search for a face, and how far ratings move with small changes.

It needs both landmark models, so Python 3.11 or 3.12.
"""

import copy
import io
import os
import struct
from unittest import mock

import cv2
import numpy as np
from _timing import data_folder, show
from PIL import Image, ImageCms

from sklearn_blbp import FaceMaskTransformer, clear_cache, make_blbp_pipeline
from sklearn_blbp._landmarks import models, sources
from sklearn_blbp.datasets import load_london

os.environ["SKLEARN_BLBP_LANDMARK_MODEL"] = str(data_folder() / "face_landmarker.task")

# The X, Y and Z of Display P3's red, green and blue, as an ICC profile holds them.
DISPLAY_P3 = {
    b"rXYZ": (0.5151, 0.2412, -0.0011),
    b"gXYZ": (0.2920, 0.6922, 0.0419),
    b"bXYZ": (0.1571, 0.0666, 0.7841),
}


def in_a_large_scene(photo, face_height, random):
    """Put a portrait at a random place on a grey photo of 4000×3000 pixels."""
    (face,) = FaceMaskTransformer(size=None).fit_transform([photo])
    side = round(photo.width * face_height / len(face.pixels))
    scene = Image.new("RGB", (4000, 3000), "grey")
    corner = random.integers(np.subtract(scene.size, side))
    scene.paste(photo.resize((side, side)), corner.tolist())
    return scene


def search(photos, landmarker):
    """Give the share of photos with a face found, and the detections for each."""
    masker = FaceMaskTransformer(on_no_face="nan", landmarker=landmarker)
    clear_cache()
    with mock.patch.object(sources, "detect", wraps=models.detect) as detect:
        found = [masker.fit_transform([photo])[0] is not None for photo in photos]
    return {"found": np.mean(found), "detections": detect.call_count / len(found)}


def searches(portraits):
    random = np.random.default_rng(0)
    jobs = {"portraits": portraits, "no face": [Image.new("RGB", (4000, 3000), "grey")]}
    for height in (150, 75, 60, 45):
        scenes = [in_a_large_scene(photo, height, random) for photo in portraits]
        jobs[f"face of {height} px"] = scenes
    for name, photos in jobs.items():
        for landmarker in models.MODELS:
            yield {"photos": name, "model": landmarker} | search(photos, landmarker)


def saved_as_jpeg(photo):
    photo.save(file := io.BytesIO(), "JPEG", quality=95)
    return Image.open(file)


def in_display_p3(photo):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    profile = bytearray(srgb.tobytes())
    for tag, xyz in DISPLAY_P3.items():
        (start,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, start + 8, *(round(v * 2**16) for v in xyz))
    return ImageCms.profileToProfile(photo, srgb, io.BytesIO(profile))


def without_ipp(model, photos):
    """Predict without Intel's IPP, which OpenCV uses only on x86 processors."""
    cv2.ipp.setUseIPP(False)
    clear_cache()
    predicted = model.predict(photos)
    cv2.ipp.setUseIPP(True)
    clear_cache()
    return predicted


def changed_ratings(preset, photos, ratings):
    """Fit on half of the photos, and predict the other half with each change."""
    model, new = make_blbp_pipeline(preset).fit(photos[::2], ratings[::2]), photos[1::2]
    other = copy.deepcopy(model)
    other[0].landmarker_ = "face_landmarker"
    usual = model.predict(new)
    changes = {
        "saved again as a JPEG": model.predict([*map(saved_as_jpeg, new)]),
        "in Display P3": model.predict([*map(in_display_p3, new)]),
        "the other landmark model": other.predict(new),
        "without IPP": without_ipp(model, new),
    }
    for change, predicted in changes.items():
        yield {
            "preset": preset,
            "change": change,
            "mean shift": np.mean(predicted - usual),
            "mean absolute shift": np.mean(np.abs(predicted - usual)),
            "SD of predictions": np.std(usual),
        }


if __name__ == "__main__":
    london = load_london(data_folder() / "london")
    photos = [Image.open(path).convert("RGB") for path in london.data]
    show("The search for a face", [*searches(photos[:10])])
    for preset in ("accurate", "paper"):
        show("Changes in ratings", [*changed_ratings(preset, photos, london.target)])
