"""An autograder zip for Gradescope, carrying this very copy of softgrade."""

import io
import zipfile
from dataclasses import fields
from typing import Any

import tomli_w

from softgrade.base import installation
from softgrade.base.languages import LANGUAGES
from softgrade.course.rendering import render
from softgrade.grading.config import FILE_NAME, Config
from softgrade_reference.protocol import as_text

_CASES = "cases"


def autograder_zip(config: Config) -> bytes:
    """`config` has its language and seed chosen."""
    assert config.language
    scripts = ("setup.sh", "run_autograder")
    files = {name: render(name, language=LANGUAGES[config.language]).encode() for name in scripts}
    files[FILE_NAME] = tomli_w.dumps(_as_table(config)).encode()
    files["requirements.txt"] = "".join(f"{r}\n" for r in installation.requirements()).encode()
    files |= {f"{_CASES}/{name}": as_text(script).encode() for name, script in config.cases}
    files |= {f"lib/{name}": path.read_bytes() for name, path in installation.files().items()}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the mode counts even if made on Windows.
            entry.external_attr = (0o100755 if name in scripts else 0o100644) << 16
            writer.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _as_table(config: Config) -> dict[str, Any]:
    table = {field.name: getattr(config, field.name) for field in fields(config)} | {
        "cases": _CASES if config.cases else None,
        "weights": dict(config.weights),
        "limits": config.limits._asdict(),
        "languages": {name: commands._asdict() for name, commands in config.languages},
    }
    return {key: value for key, value in table.items() if value is not None}
