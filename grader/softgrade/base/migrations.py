"""Brings what an earlier release stored to today's format. Nothing else knows of the old ones."""

from typing import Any

KEY_VERSION = 2


def migrated_key(stored: dict[str, Any]) -> dict[str, Any]:
    """Returns a key's JSON in today's version."""
    if stored["version"] == 1:
        questions = {id: _question_of_key_2(entry) for id, entry in stored["questions"].items()}
        stored = stored | {"version": 2, "questions": questions}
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
