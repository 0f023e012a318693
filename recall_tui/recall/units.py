"""Amounts that read the same in every language, in the TUI and on the command line."""


def size(amount: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if amount < 1024 or unit == "GiB":
            break
        amount /= 1024
    return f"{amount:.{1 if unit != 'B' and amount < 100 else 0}f} {unit}"
