"""Import OpenCV, and name what a slim server lacks when that fails."""

SYSTEM_LIBRARIES = (
    "On Debian or Ubuntu, run: apt-get install libgl1 libglib2.0-0 libgles2 libegl1"
)

try:
    import cv2
except ImportError as error:
    raise ImportError(f"OpenCV cannot load ({error}). {SYSTEM_LIBRARIES}") from error

__all__ = ["SYSTEM_LIBRARIES", "cv2"]
