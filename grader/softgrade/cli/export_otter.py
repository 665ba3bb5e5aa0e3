"""`softgrade export otter`: writes a test file for each question."""

from argparse import Namespace

from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.course.otter import otter_files
from softgrade.grading.request import request_of


def run(options: Namespace) -> int:
    config = request_of(options).load_config()
    if not config.grades_functions:
        raise GraderError("otter grades functions, and the config has no questions or [functions]")
    for name, text in otter_files(config).items():
        path = options.folder / name
        if path.exists() and b"softgrade.require" not in path.read_bytes():
            raise GraderError(f"{path} is not softgrade's; move it, or choose another folder")
        write_atomically(path, text.encode())
        print(f"wrote  {path}")
    print(f"They are worth {config.max_score:g} points, and need softgrade where otter runs them.")
    return 0
