"""A store: where it lies, its packs, trees and tags, and their upkeep."""
