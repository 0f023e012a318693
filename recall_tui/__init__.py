"""Take a DeepSeek Harness message back."""

__version__ = "0.1.0"
