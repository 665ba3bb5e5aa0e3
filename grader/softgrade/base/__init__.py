"""Holds what every layer shares: errors, text, storage, the result, limits and languages."""

VERSION = "0.2.0"
