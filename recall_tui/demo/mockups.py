"""The two pictures that the demo's user attaches: a cart page, wide and narrow."""

import io

import PIL.Image
from PIL import ImageDraw, ImageFont

from recall_tui.dsh.model import Image

LEAF, PAPER, INK = "#2f6b4f", "#faf6ee", "#33302b"
LINES = (("Sencha", "21.30", "#8fbf6a"), ("Oolong", "9.20", "#d9a441"), ("Pu'er", "12.30", "#8a4b32"))


def mockups() -> list[Image]:
    return [_cart_page("cart-desktop.png", 640), _cart_page("cart-phone.png", 260)]


def _cart_page(name: str, width: int) -> Image:
    picture = PIL.Image.new("RGB", (width, 400), PAPER)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(20)
    draw.rectangle((0, 0, width, 56), LEAF)
    draw.text((20, 28), "Your cart", "white", font, anchor="lm")
    for row, (tea, price, colour) in enumerate(LINES):
        top = 76 + 80 * row
        draw.rounded_rectangle((20, top, width - 20, top + 66), 12, "white")
        draw.ellipse((32, top + 11, 76, top + 55), colour)
        draw.text((88, top + 33), tea, INK, font, anchor="lm")
        draw.text((width - 32, top + 33), price, INK, font, anchor="rm")
    draw.rounded_rectangle((width - 240, 326, width - 20, 378), 26, LEAF)
    draw.text((width - 130, 352), "Pay 42.80", "white", font, anchor="mm")
    data = io.BytesIO()
    picture.save(data, "PNG")
    return Image(name, "image/png", data.getvalue())
