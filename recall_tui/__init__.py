"""Take a DeepSeek Harness message back."""

__version__ = "0.2.0"
