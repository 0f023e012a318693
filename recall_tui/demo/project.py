"""The demo's two small projects: the files at the start, and the pieces that the agent writes."""

SHOP = {
    ".gitignore": "__pycache__/\n.env\n",
    ".env": "PAYMENT_KEY=not-a-real-key\n",
    "README.md": "# Corner Shop\n\nA tiny web shop for tea.\n\n    python -m shop.app\n",
    "shop/__init__.py": "",
    "shop/app.py": """\
from flask import Flask, render_template

from shop.catalog import PRODUCTS

app = Flask(__name__)


@app.get("/")
def index():
    return render_template("index.html", products=PRODUCTS.values())


if __name__ == "__main__":
    app.run()
""",
    "shop/catalog.py": """\
from dataclasses import dataclass


@dataclass(frozen=True)
class Product:
    name: str
    price: float


PRODUCTS = {
    "sencha": Product("Sencha", 7.10),
    "oolong": Product("Oolong", 9.20),
    "puer": Product("Pu'er", 12.30),
}
""",
    "shop/templates/index.html": """\
<link rel="stylesheet" href="/static/shop.css">
<h1>Corner Shop</h1>
<ul>
  {% for product in products %}
  <li>{{ product.name }} <span class="price">{{ product.price }}</span></li>
  {% endfor %}
</ul>
""",
    "shop/static/shop.css": """\
body {
  font-family: system-ui, sans-serif;
  margin: 2rem;
}

.price {
  float: right;
}
""",
    "shop/static/print.css": """\
/* Receipts go to a 58 mm till roll. Tuned by hand: do not regenerate. */
@page {
  size: 58mm auto;
  margin: 2mm;
}

body {
  font: 9pt monospace;
}
""",
}

CART = """\
from shop.catalog import PRODUCTS


class Cart:
    def __init__(self):
        self.quantities = {}

    def add(self, sku, quantity=1):
        self.quantities[sku] = self.quantities.get(sku, 0) + quantity

    def lines(self):
        return [(PRODUCTS[sku], quantity) for sku, quantity in self.quantities.items()]

    def total(self):
        return sum(product.price * quantity for product, quantity in self.lines())
"""

CART_ROUTE = """\
@app.get("/cart")
def show_cart():
    return render_template("cart.html", cart=cart)


"""

CART_PAGE = """\
<link rel="stylesheet" href="/static/shop.css">
<link rel="stylesheet" href="/static/print.css" media="print">
<h1>Your cart</h1>
<table>
  {% for product, quantity in cart.lines() %}
  <tr><td>{{ product.name }}</td><td>{{ quantity }}</td><td>{{ product.price * quantity }}</td></tr>
  {% endfor %}
</table>
<p>Total: {{ cart.total() }}</p>
"""

CART_TEST = """\
from decimal import Decimal

from shop.cart import Cart


def test_the_total_is_exact():
    cart = Cart()
    cart.add("sencha", 3)
    assert cart.total() == Decimal("21.30")
"""

REDESIGNED_CART_PAGE = """\
<link rel="stylesheet" href="/static/theme.css">
<main class="cart">
  <h1>Your cart</h1>
  {% for product, quantity in cart.lines() %}
  <article class="line">
    <h2>{{ product.name }}</h2>
    <span>× {{ quantity }}</span>
    <strong>{{ product.price * quantity }}</strong>
  </article>
  {% endfor %}
  <button>Pay {{ cart.total() }}</button>
</main>
"""

THEME = """\
:root {
  --leaf: #2f6b4f;
  --paper: #faf6ee;
}

body {
  background: var(--paper);
  font-family: system-ui, sans-serif;
}

.line {
  background: white;
  border-radius: 12px;
  display: flex;
  justify-content: space-between;
  padding: 1rem;
}

button {
  background: var(--leaf);
  color: white;
}
"""

NOTE = "- Check the receipt layout before removing any CSS."

BLOG = {
    "README.md": "# Steeped\n\nNotes on tea. `python feed.py` writes the RSS feed.\n",
    "posts/first-flush.md": "# First flush\n\nThe spring harvest is in.\n",
    "feed.py": """\
from datetime import UTC, datetime
from pathlib import Path


def item(post):
    published = datetime.fromtimestamp(post.stat().st_mtime, UTC)
    return f"<item><title>{post.stem}</title><pubDate>{published.isoformat()}</pubDate></item>"


items = "".join(item(post) for post in sorted(Path("posts").glob("*.md")))
Path("feed.xml").write_text(f'<rss version="2.0"><channel>{items}</channel></rss>')
""",
}
