"""Makes and stores the key: a question's fair cases, their answers, and how near misses behave on
them.
"""
