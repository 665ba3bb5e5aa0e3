"""Defines the errors that leave a hand-in with no verdict. Neither ever becomes a score."""


class GraderError(Exception):
    """The usage, the configuration or the machine is at fault."""


class SubmissionError(GraderError):
    """What was handed in is not one program that can be run here."""


class NotInstalled(SubmissionError):
    """The program needs a library, or a version of its language, that this machine lacks."""

    def __init__(self, what: str, detail: str = "", why: str = "is not installed here") -> None:
        super().__init__(f"the program needs {what}, which {why}{detail}")
        self.what = what
