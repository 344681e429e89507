"""Import OpenCV, and say how to mend an installation that cannot be used."""

SYSTEM_LIBRARIES = (
    "On Debian or Ubuntu, run: apt-get install libgl1 libglib2.0-0 libgles2 libegl1"
)

try:
    import cv2
except ImportError as error:
    raise ImportError(f"OpenCV cannot load ({error}). {SYSTEM_LIBRARIES}") from error

# OpenCV's four distributions share one folder. Installing one overwrites another,
# and removing one leaves an empty module. pip warns of neither.
_version = getattr(cv2, "__version__", "")
if [int(part) for part in _version.split(".")[:2] if part] < [5, 1]:
    raise ImportError(
        f"sklearn_blbp needs OpenCV 5.1, but found {_version or 'an incomplete one'}. "
        "Older versions resample photos in another way, which changes a model's "
        "ratings. On a Mac, OpenCV 5.1 needs macOS 15 or later. Run:\n"
        "  pip uninstall -y opencv-python opencv-python-headless "
        "opencv-contrib-python opencv-contrib-python-headless\n"
        '  pip install "opencv-contrib-python>=5.1"'
    )

__all__ = ["SYSTEM_LIBRARIES", "cv2"]
