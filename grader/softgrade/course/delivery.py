"""Decides how softgrade itself reaches the students: from a URL, or as a wheel in the handout."""

import base64
import hashlib
import io
import re
import zipfile
from collections.abc import Collection, Mapping
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from softgrade.base import VERSION, installation
from softgrade.base.errors import GraderError

_WHEEL = f"tools/softgrade-{VERSION}-py3-none-any.whl"
_INFO = f"softgrade-{VERSION}.dist-info"


class Delivery(NamedTuple):
    """A delivery is what students install softgrade from, and any files that must go with the
    handout.
    """

    source: (
        str  # For pip. softgrade is not on PyPI, where its bare name could be anybody's package.
    )
    files: Mapping[str, bytes] = {}


def delivery(given: str | None) -> Delivery:
    """Returns where students install softgrade from.

    A source that only its owner can reach is replaced by a wheel, unless it was asked for.
    """
    source = given or installation.origin() or ""
    if given and "://" not in given and Path(given).exists():
        source = installation.pinned_checkout(Path(given)) or Path(given).resolve().as_uri()
    if re.fullmatch(r"https?://.*\.git(@.*)?", source):
        source = f"git+{source}"
    if not given and not re.match(r"(git\+)?https?://", source):
        return Delivery(f"./{_WHEEL}", {_WHEEL: _wheel()})
    if not re.fullmatch(r"[a-z+]+://[\w./:@%+~=&#?-]+", source):
        raise GraderError(
            f"--source takes a path, or a URL such as git+https://HOST/softgrade.git@COMMIT, "
            f"not {source!r}"
        )
    return Delivery(source)


def _wheel() -> bytes:
    """Builds a wheel of this very copy by hand, since an installed one has no pyproject.toml."""
    distribution = metadata.distribution("softgrade")
    files = {name: path.read_bytes() for name, path in installation.files().items()}
    files |= {
        f"{_INFO}/{n}": (distribution.read_text(n) or "").encode()
        for n in ("METADATA", "entry_points.txt")
    }
    files[f"{_INFO}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: softgrade\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = [
        f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items()
    ]
    return zipped(files | {f"{_INFO}/RECORD": "".join([*record, f"{_INFO}/RECORD,,\n"]).encode()})


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


def zipped(files: Mapping[str, bytes], executable: Collection[str] = ()) -> bytes:
    """Returns a zip of the files, which has the same bytes each time."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the mode counts even if made on Windows.
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            writer.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()
