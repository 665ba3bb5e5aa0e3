"""Scripts that are copied into the sandbox and run by the students' Python, from 3.8 on.

They import nothing of softgrade's, and hold no expected value.
"""
