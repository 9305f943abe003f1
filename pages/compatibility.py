"""The Compatibility page."""
