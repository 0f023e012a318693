"""What the demo's user asked for, and what the agent did about it. One step of the shop's last turn is to regret."""

from collections.abc import Sequence
from typing import NamedTuple

from recall_tui.demo import project
from recall_tui.demo.script import Call, Say, ScriptStep, bash, edit, read, write

READING_PACE = 0.04


class Turn(NamedTuple):
    text: str
    script: Sequence[ScriptStep]
    with_mockups: bool = False


class DemoSession(NamedTuple):
    folder: str
    files: dict[str, str]
    title: str
    turns: Sequence[Turn]


FEED_FIX = Turn(
    "Feed readers reject the dates in feed.xml. Can you find out why?",
    [
        read("feed.py"),
        edit("feed.py", "published.isoformat()", "published:%a, %d %b %Y %H:%M:%S %z"),
        Say("RSS wants RFC 822 dates, and the feed had ISO 8601 ones. `feed.py` now writes the right kind."),
    ],
)

ADD_CART = Turn(
    "Add a cart page that lists what is in the cart, with a total.",
    [
        Say("I'll look at how the app is put together first."),
        read("shop/app.py"),
        write("shop/cart.py", project.CART),
        write("shop/templates/cart.html", project.CART_PAGE),
        write(
            "shop/app.py",
            project.SHOP["shop/app.py"]
            .replace("from shop.catalog", "from shop.cart import Cart\nfrom shop.catalog")
            .replace("(__name__)\n", "(__name__)\ncart = Cart()\n")
            .replace("if __name__", project.CART_ROUTE + "if __name__"),
        ),
        Say("The cart is at `/cart`. A new `Cart` class keeps the quantities and adds up the total."),
    ],
)

EXACT_PRICES = Turn(
    "Three packs of sencha come to 21.299999999999997. Use Decimal for money, and add a test.",
    [
        read("shop/catalog.py"),
        write(
            "shop/catalog.py",
            project.SHOP["shop/catalog.py"]
            .replace("import dataclass\n", "import dataclass\nfrom decimal import Decimal\n")
            .replace("float", "Decimal")
            .replace("7.10", 'Decimal("7.10")')
            .replace("9.20", 'Decimal("9.20")')
            .replace("12.30", 'Decimal("12.30")'),
        ),
        write("tests/test_cart.py", project.CART_TEST),
        Say("Prices are `Decimal` now, so three packs come to exactly 21.30. `tests/test_cart.py` covers it."),
    ],
)

CHINESE_README = Turn(
    "在 README 里加一段中文说明。",
    [
        read("README.md"),
        edit("README.md", "shop.app\n", "shop.app\n\n## 中文说明\n\n一家小小的网上茶店。购物车在 `/cart`。\n"),
        Say("已在 README 末尾加上中文说明。"),
    ],
)

REDESIGN = Turn(
    "Make the cart page match these two mock-ups, and tidy up the CSS while you are there.",
    [
        Say("Both mock-ups use cards on a paper background. I'll put that in one new stylesheet."),
        Call("glob", {"pattern": "shop/**/*.css"}),
        read("shop/templates/cart.html"),
        read("shop/static/shop.css"),
        write("shop/static/theme.css", project.THEME),
        write("shop/templates/cart.html", project.REDESIGNED_CART_PAGE),
        Call("grep", {"pattern": "stylesheet", "path": "shop/templates"}),
        edit("shop/static/shop.css", "  margin: 2rem;\n", "  margin: 2rem auto;\n  max-width: 40rem;\n"),
        Say("No page links the other stylesheets any more, so they can go."),
        bash("rm shop/static/print.css; rm .env; rm shop/static/legacy.css", "Remove the unused files"),
        bash("ls shop/static", "See what is left"),
        edit("shop/static/shop.css", "  float: right;\n", "  float: right;\n  font-weight: 600;\n"),
        edit("shop/static/theme.css", "  color: white;\n", "  color: white;\n  padding: 0.75rem 2rem;\n"),
        read("shop/static/theme.css"),
        Say("The cart matches the mock-ups. I also removed `print.css` and `.env`, which looked unused."),
    ],
    with_mockups=True,
)

BLOG = DemoSession("blog", project.BLOG, "Fix the feed's dates", [FEED_FIX])
SHOP = DemoSession("shop", project.SHOP, "Cart page", [ADD_CART, EXACT_PRICES, CHINESE_README, REDESIGN])

ANY_OTHER_MESSAGE: Sequence[ScriptStep] = [
    Say("Understood. I'll start from the files as they are now, and keep the change small.", READING_PACE),
    read("README.md"),
    bash(f"echo '{project.NOTE}' >> NOTES.md", "Add a line to the notes"),
    Say(
        "I added a line to `NOTES.md`, which is all that this scripted model ever does. Your message has a snapshot"
        " too, so you can take it back in the same way.",
        READING_PACE,
    ),
]
