"""Facts about this copy of softgrade: its files, and where it came from."""

import hashlib
import json
import re
import shutil
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from softgrade.base.packages import FOLDERS


def files() -> dict[str, Path]:
    """Returns every file of softgrade, by the path that it has in site-packages."""
    return {
        path.relative_to(folder.parent).as_posix(): path
        for folder in FOLDERS
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }


@cache
def code_digest() -> str:
    """Tells apart two commits that carry the same version number."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in files().values())).hexdigest()


def requirements() -> list[str]:
    """Returns the packages that softgrade needs, leaving out those of its extras."""
    return [
        requirement
        for requirement in metadata.requires("softgrade") or []
        if "extra ==" not in requirement
    ]


def origin() -> str | None:
    """Returns a URL from which pip would install this copy again, pinned to its commit if it has
    one.
    """
    records = (
        distribution.read_text("direct_url.json")
        for distribution in metadata.distributions(name="softgrade")
    )
    direct = json.loads(next(filter(None, records), "{}"))
    if not (url := direct.get("url")):
        return None
    if vcs := direct.get("vcs_info"):
        return f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if "dir_info" in direct:
        return pinned_checkout(Path(url2pathname(urlsplit(url).path))) or str(url)
    return str(url)


def pinned_checkout(folder: Path) -> str | None:
    """Returns a URL for the commit that `folder` has checked out, at its remote."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    has_git = shutil.which("git") and (folder / ".git").exists()
    if not has_git or not (commit := git("rev-parse", "--verify", "-q", "HEAD")):
        return None
    is_pushed = git("branch", "--remotes", "--contains", commit, "origin/*")
    remote = git("remote", "get-url", "origin") if is_pushed else ""
    remote = re.sub(r"^([\w.-]+@[\w.-]+):", r"ssh://\1/", remote)
    remote = re.sub(r"^(https?://)[^/]*@", r"\1", remote)  # A token must not reach the students.
    return f"git+{remote if '://' in remote else folder.resolve().as_uri()}@{commit}"
