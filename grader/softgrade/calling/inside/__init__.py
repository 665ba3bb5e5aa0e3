"""Runs beside a student's functions, in the student's Python: 3.8 or newer, with no library.

It is copied there under another name, so its imports are relative. It knows no right answer.
"""
