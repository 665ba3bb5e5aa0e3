"""An autograder zip for Gradescope, carrying this very copy of softgrade."""

import io
import zipfile

from softgrade.base import installation
from softgrade.base.languages import LANGUAGES
from softgrade.course.rendering import render
from softgrade.grading.config import Config
from softgrade.grading.config_file import config_files


def autograder_zip(config: Config) -> bytes:
    """`config` has its language and seed chosen."""
    assert config.language
    scripts = ("setup.sh", "run_autograder")
    files = {name: render(name, language=LANGUAGES[config.language]).encode() for name in scripts}
    files |= config_files(config)
    files["requirements.txt"] = "".join(f"{r}\n" for r in installation.requirements()).encode()
    files |= {f"lib/{name}": path.read_bytes() for name, path in installation.files().items()}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the mode counts even if made on Windows.
            entry.external_attr = (0o100755 if name in scripts else 0o100644) << 16
            writer.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()
