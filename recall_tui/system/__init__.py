"""All that differs between Linux, macOS and Windows. No module outside this package asks which one it runs on."""
