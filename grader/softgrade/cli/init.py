"""`softgrade init`"""

from argparse import Namespace

from softgrade.base.languages import LANGUAGES
from softgrade.course.repository import install_source, repository_files
from softgrade.grading.config import FILE_NAME, Config
from softgrade.grading.config_file import load_config


def run(options: Namespace) -> int:
    folder, source = options.folder, install_source(options.source)
    # A config that is there already is kept, so the starter and the task have to follow it.
    config = load_config(folder / FILE_NAME) if (folder / FILE_NAME).exists() else Config()
    files = repository_files(
        LANGUAGES[options.language], config.adjusted(extras=options.extras), source
    )
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(content.encode())
            print(f"wrote  {path}")
        except FileExistsError:
            print(f"kept   {path} (it exists already)")
    installers = (folder / name for name, content in files.items() if source in content)
    if stale := [str(path) for path in installers if source.encode() not in path.read_bytes()]:
        print(f"\nTo install softgrade from\n  {source}\ndelete these and run init again:")
        print(*(f"  {path}" for path in stale), sep="\n")
    else:
        print(f"\nThe task text and the CI files install softgrade from\n  {source}")
    if "file://" in source:
        print("warning: only this machine can reach that. For students, pass --source URL.")
    print(f"\nNext: cd {folder} && softgrade check")
    return 0
