"""Runs beside the instructor's solution, in a Python with NumPy: 3.8 or newer.

It is copied there under another name, so its imports are relative. `rule.py` needs no NumPy, and
the grader judges by it too.
"""
