"""Reading a submission, and finding the program in it."""
