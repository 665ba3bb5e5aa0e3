"""Brings what an earlier release stored to today's format. Nothing else knows of the old ones."""

import json
import re
from ast import literal_eval
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from softgrade.base.storage import write_atomically

KEY_VERSION, FOLDER_FORMAT = 2, 3
ReadGrades = Callable[[], list[dict[str, str]]]
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError)
_OLD_DECISIONS = re.compile(
    r"\(Adjustment\(score=(\S+), is_excused=(\w+), file=(.*), same_as=None, days_late=(\w+), "
    r"""reason=''\), (None|'.*?'|".*?")\)"""
)
_GROUNDS = {
    "adjustments.csv": "decisions",
    "a new upload": "upload",
    "the config changed": "config",
    "lateness, or its policy": "lateness",
}


def migrated_key(stored: dict[str, Any]) -> dict[str, Any]:
    """Returns a key's JSON in today's version."""
    if stored["version"] == 1:
        questions = {id: _question_of_key_2(entry) for id, entry in stored["questions"].items()}
        stored = stored | {"version": 2, "questions": questions, "support": None}
    return stored


def _question_of_key_2(entry: dict[str, Any]) -> dict[str, Any]:
    cases = []
    for case in entry["cases"]:
        standards = [[tolerance, "near"] for tolerance in case["tolerances"]]
        kept = {name: case[name] for name in case if name not in ("answer", "tolerances")}
        cases.append(kept | {"answers": [{"encoded": case["answer"], "standards": standards}]})
    near_misses = [
        {
            "kind": old["kind"],
            "about": [old["about"]] if old["about"] else [],
            "is_whole": old["is_whole"],
            # A behaviour was 0 for right, 1 for raised, or else 0 or a signature for each array.
            "behaviours": [
                [case, how == 1, [part or None for part in how] if isinstance(how, list) else []]
                for case, how in old["behaviour"]
            ],
        }
        for old in entry["near_misses"]
    ]
    # Its answers were made under torch's own default, which decides what a seed draws.
    return entry | {"cases": cases, "near_misses": near_misses, "default_dtype": "float32"}


def migrate_folder(
    folder: Path, format: int, read_grades: ReadGrades, digest: str, max_score: float
) -> None:
    """Brings the files of a class's folder from `format` to today's.

    `read_grades` reads grades.csv. `digest` and `max_score` are today's for the last run's config.

    Each step may be repeated, so the caller writes the new format's number last. A damaged file is
    left as it is, for its reader to report.
    """
    _renew_digests(folder, digest, max_score)
    if format < 2:
        _to_folder_2(folder, read_grades)
    _to_folder_3(folder / "history.json")


def _to_folder_3(path: Path) -> None:
    """Gives each student's history the grade that was given last, and the decision behind it."""
    with suppress(OSError, *_DAMAGE):
        history = json.loads(path.read_bytes())
        for entry in history.values():
            score, most = entry.get("score", ""), entry.get("max_score")
            if most and re.fullmatch(r"[\d.]+", score):
                entry["latest"] = entry["at_export"] = float(score) / most
            entry["decision"] = score if entry.get("override") or score == "EX" else ""
        write_atomically(path, json.dumps(history).encode())


def _to_folder_2(folder: Path, read_grades: ReadGrades) -> None:
    _settle_placeholders(folder / "adjustments.csv")
    late: set[str] = set()
    path = folder / "history.json"
    with suppress(*_DAMAGE):
        history = json.loads(path.read_bytes()) if path.exists() else {}
        late |= {name for name, entry in history.items() if entry.get("is_late")}
        # The first release kept no history, and the second no totals.
        if not history or not all(e.get("max_score") for e in history.values() if e["score"]):
            for row in read_grades():
                history[row["submission"]] = _entry_from(row, history.get(row["submission"]))
                late |= {row["submission"]} if row["late"] and not path.exists() else set()
        _give_origins(folder, late)  # First, since the new history no longer says who was late.
        if history:
            migrated = {name: _entry_of_folder_2(entry) for name, entry in history.items()}
            write_atomically(path, json.dumps(migrated).encode())


def _renew_digests(folder: Path, digest: str, max_score: float) -> None:
    """Gives the results of the last run's settings today's digest, so that they still count."""
    records = {}
    for path in sorted(folder.glob("results/*.json"), key=lambda path: path.lstat().st_mtime_ns):
        with suppress(*_DAMAGE):
            if (record := json.loads(path.read_bytes()))["suite"] != digest:
                records[path] = record
    last = next((record["suite"] for record in reversed(records.values())), None)
    for path, record in records.items():
        if record["suite"] == last and record.get("max_score") == max_score:
            write_atomically(path, json.dumps(record | {"suite": digest}).encode())
    with suppress(OSError, *_DAMAGE):
        history = json.loads((folder / "history.json").read_bytes())
        for grounds in (entry.get("grounds") or {} for entry in history.values()):
            for name in grounds.keys() & {"the config changed", "config"}:
                grounds[name] = digest if grounds[name] == last else grounds[name]
        write_atomically(folder / "history.json", json.dumps(history).encode())


def _settle_placeholders(path: Path) -> None:
    """The lines that were once offered had the reason "why", which students were never shown."""
    old = path.read_bytes() if path.exists() else b""
    if (new := re.sub(rb"(?mi)(?<=[,;\t])why(?=[,;\t]|\r?$)", b"looked at", old)) != old:
        write_atomically(path, new)


def _give_origins(folder: Path, late: set[str]) -> None:
    """The first release kept only a name, which ends in the platform's id if there was one."""
    for path in sorted(folder.glob("results/*.json"), key=lambda path: path.lstat().st_mtime_ns):
        with suppress(*_DAMAGE):
            record = json.loads(path.read_bytes())
            name, found = record["submission"], re.fullmatch(r"(.+)_(\d\d+)", record["submission"])
            student, id = found.groups() if found else (name, "")
            origin = record.get("origin", {"name": name, "student": student, "lms_id": id})
            origin = origin | {"late": origin.get("late", False) or name in late}
            if origin != record.get("origin"):
                write_atomically(path, json.dumps(record | {"origin": origin}).encode())


def _entry_from(row: dict[str, str], entry: dict[str, Any] | None) -> dict[str, Any]:
    most = float(row["max_score"].replace(",", "."))
    is_number = re.fullmatch(r"[\d.,]+", row["score"])
    shares = [float(row["score"].replace(",", ".")) / most] if is_number and most else []
    return (entry or {"score": row["score"], "shares": shares}) | {"max_score": most}


def _entry_of_folder_2(old: dict[str, Any]) -> dict[str, Any]:
    entry = {name: value for name, value in old.items() if name not in ("page", "is_late")}
    entry["was_excused"] = old.get("was_excused") or old["score"] == "EX"
    entry["entered"] = old.get("entered") or ""
    grounds = entry["grounds"] = dict(old.get("grounds") or {})
    if decisions := _OLD_DECISIONS.match(grounds.get("adjustments.csv", "")):
        rest = grounds["adjustments.csv"][decisions.end() :]
        grounds["adjustments.csv"] = " ".join(decisions.groups()) + rest
        grounds["lateness, or its policy"] = "".join(
            literal_eval(grounds["lateness, or its policy"])
        )
        if decisions[1] != "None" and "override" not in old:
            reasons = re.findall(r"""['"]Reason: (.*)['"]]""", old.get("page", ""))
            entry["override"] = f"{decisions[1]} {''.join(reasons)}"
            entry["override_of"] = old.get("max_score")
    # Their keys were the words for their having changed.
    renamed = {_GROUNDS.get(words, words): text for words, text in grounds.items()}
    entry["grounds"] = renamed if renamed.keys() >= {*_GROUNDS.values()} else None
    return entry
