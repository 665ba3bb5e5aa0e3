"""The harness: find, build, run, judge, diagnose, report."""

VERSION = "0.1.0"
