"""Checks an image before it joins a draft, and against DSH's limits before it is sent."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from recall_tui.dsh.model import Image, ImageLimits
from recall_tui.errors import Refused

SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg", "image/webp": ".webp", "image/gif": ".gif"}
MAX_BYTES = 64 << 20  # This is above what any DSH takes.
_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)


class Thumbnail(NamedTuple):
    file_size: int
    size: tuple[int, int]  # This is the size of the original.
    pixels: list[list[str]]  # Each row has its colours as #rrggbb.


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuses what is not a readable, regular file."""
    try:
        if not path.is_file():
            raise Refused("There is no file {path}.", "Check the path.", path=str(path))
        yield
    except OSError as error:
        raise Refused(
            "Cannot read {path}: {cause}.", "Check its permissions.", path=str(path), cause=error.strerror
        ) from error


def seems_one(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_SIGNATURE.match(file.read(12))) or path.suffix.lower() in (*SUFFIXES.values(), ".jpeg")


def read(path: Path) -> Image:
    with reading(path):
        if path.stat().st_size > MAX_BYTES:
            raise _too_large(path.name, MAX_BYTES)
        data = path.read_bytes()
    return Image(path.name, _inspect(path.name, data)[0], data)


def check(images: list[Image], limits: ImageLimits | None) -> None:
    if limits is None:
        return
    if len(images) > limits.max_count:
        raise Refused("DSH takes at most {limit} images in a message.", "Remove some.", limit=limits.max_count)
    if sum(len(image.data) for image in images) > limits.max_total_bytes:
        raise Refused(
            "DSH takes at most {limit:g} MiB of images in a message.",
            "Remove some.",
            limit=limits.max_total_bytes / 2**20,
        )
    for image in images:
        media_type, width, height = _inspect(image.name, image.data)
        if len(image.data) > limits.max_bytes:
            raise _too_large(image.name, limits.max_bytes)
        if media_type not in limits.media_types:
            raise _unsupported(image.name)
        if max(width, height) > (limits.max_side or 2**31) or width * height > (limits.max_pixels or 2**62):
            raise _too_many_pixels(image.name)


def thumbnail(path: Path, width: int, height: int) -> Thumbnail:
    """Returns the picture scaled to fit. One that cannot be decoded has no pixels."""
    import PIL.Image

    data = read(path).data
    try:
        with PIL.Image.open(io.BytesIO(data)) as picture:
            size = picture.size
            picture.thumbnail((width, height))
            small = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    except (OSError, ValueError):
        return Thumbnail(len(data), (0, 0), [])
    colours = ["#" + colour for colour in small.convert("RGB").tobytes().hex(" ", 3).split()]
    return Thumbnail(len(data), size, [colours[at : at + small.width] for at in range(0, len(colours), small.width)])


def _inspect(name: str, data: bytes) -> tuple[str, int, int]:
    import PIL.Image

    try:
        with PIL.Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "GIF")) as picture:
            # A camera's JPEG with a preview inside opens as MPO.
            kind = "jpeg" if picture.format == "MPO" else str(picture.format).lower()
            return f"image/{kind}", *picture.size
    except PIL.Image.DecompressionBombError as error:
        raise _too_many_pixels(name) from error
    except OSError as error:
        raise _unsupported(name) from error


def _too_large(name: str, limit: int) -> Refused:
    return Refused(
        "{name} is larger than {limit:g} MiB.", "Scale it down, or remove it.", name=name, limit=limit / 2**20
    )


def _too_many_pixels(name: str) -> Refused:
    return Refused("{name} has more pixels than DSH takes.", "Scale it down, or remove it.", name=name)


def _unsupported(name: str) -> Refused:
    return Refused("{name} is not a PNG, JPEG, WebP or GIF image.", "Convert it, or remove it.", name=name)
