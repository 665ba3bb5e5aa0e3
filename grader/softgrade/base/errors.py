"""The reasons for which there is no verdict. Neither ever becomes a score."""


class GraderError(Exception):
    """The usage, the configuration or the machine is at fault."""


class SubmissionError(GraderError):
    """What was handed in is not one program that can be run here."""
