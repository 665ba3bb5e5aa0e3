"""Reporters render a result and decide nothing."""
