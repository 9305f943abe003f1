"""The Impute page."""
