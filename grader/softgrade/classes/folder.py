"""A class's output folder: the secret seed, and each submission's result and page."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.result import Result, Status, load_result
from softgrade.base.storage import write_atomically
from softgrade.grading.config import secret_seed
from softgrade.reports import html

FORMAT = 1
GRADES, INDEX, UPLOAD = "grades.csv", "index.html", "upload.csv"
_MANIFEST = "class.json"


class OutputFolder:
    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self.path = path
        self._stems = _file_stems(names)
        manifest = path / _MANIFEST
        if not manifest.exists():
            if taken := [name for name in (GRADES, INDEX, UPLOAD) if (path / name).exists()]:
                raise GraderError(f"{path / taken[0]} is not softgrade's; choose another --out")
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(0o700)  # Under the sandbox `user`, only file modes keep submissions out.
            fresh = {"format": FORMAT, "secret_seed": secret_seed()}
            write_atomically(manifest, json.dumps(fresh, indent=2).encode())
        try:
            stored = json.loads(manifest.read_bytes())
            format, self.secret_seed = stored["format"], int(stored["secret_seed"])
        except (ValueError, KeyError, TypeError):
            raise GraderError(
                f"{manifest} is damaged; restore it, or choose another --out"
            ) from None
        if format != FORMAT:
            raise GraderError(f"{path} was written by a newer softgrade")

    def page_of(self, name: str) -> str:
        return f"feedback/{self._stems[name]}.html"

    def _result_file(self, name: str) -> Path:
        return self.path / "results" / f"{self._stems[name]}.json"

    def earlier_result(self, name: str, fingerprint: str) -> Result | None:
        """The stored verdict, if it is whole and nothing that it depends on has changed."""
        try:
            stored = json.loads(self._result_file(name).read_bytes())
            del stored["submission"]
            result = load_result(stored) if stored.pop("fingerprint") == fingerprint else None
        except (OSError, ValueError, KeyError, TypeError):
            return None
        has_page = (self.path / self.page_of(name)).exists()
        return result if result and result.status is not Status.ERROR and has_page else None

    def store(self, name: str, fingerprint: str, result: Result) -> None:
        # The result goes last, because its presence says that the work is done.
        self._result_file(name).unlink(missing_ok=True)
        write_atomically(self.path / self.page_of(name), html.render(result, name).encode())
        stored = asdict(result) | {"submission": name, "fingerprint": fingerprint}
        write_atomically(self._result_file(name), json.dumps(stored, indent=2).encode())


def _file_stems(names: Sequence[str]) -> dict[str, str]:
    """File names that are harmless, and distinct even where case is ignored."""
    plain = {name: re.sub(r"[^\w.-]|^[.-]", "_", name, flags=re.ASCII)[:80] for name in names}
    uses = Counter(stem.lower() for stem in plain.values())

    def distinct(name: str, stem: str) -> str:
        if stem == name and uses[stem.lower()] == 1:
            return stem
        return f"{stem}-{hashlib.sha256(name.encode(errors='surrogateescape')).hexdigest()[:8]}"

    return {name: distinct(name, stem) for name, stem in plain.items()}
