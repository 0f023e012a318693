import io

import PIL.Image

from recall_tui.dsh.model import Image


def png(name="picture.png", colour="red", size=(8, 8)):
    """An image to send. One this small comes back from every DSH byte for byte."""
    data = io.BytesIO()
    PIL.Image.new("RGB", size, colour).save(data, "PNG")
    return Image(name, "image/png", data.getvalue())
