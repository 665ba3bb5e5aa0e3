"""Runs beside the solution, on Python 3.8 or newer with NumPy. Its imports are relative."""
