"""Writes the lines that give an object the weights and settings that it had in an example."""

from __future__ import annotations

import re
from collections.abc import Collection

from .listing import Follower, Listing, last_word
from .observed import Vocabulary
from .seen import Snapshot, flat

_WEIGHTS = ".state_dict()"


class States:
    """This follows the state of each object in a listing, so that only changes are written."""

    def __init__(self, listing: Listing, vocabulary: Vocabulary, sets_private: bool) -> None:
        self._listing, self._vocabulary, self._sets_private = listing, vocabulary, sets_private
        self._current: dict[int, dict[str, Snapshot]] = {}  # By the object's identity.
        self._used: set[int] = set()  # The objects that have been given their weights.

    def note(self, identity: int, state: dict[str, Snapshot]) -> None:
        """Records the state that an object has after the lines so far."""
        self._current[identity] = state

    def note_if_private(self, path: str) -> None:
        """Records the path's last name, unless students see it in an example, a docstring or code
        that they are given.
        """
        if (word := last_word(path)) not in self._vocabulary.words:
            self._listing.private.append(word)

    def public_paths(
        self, class_name: str, state: dict[str, Snapshot], is_exact: bool = False
    ) -> set[str]:
        """Returns the paths in an object that code outside its class, or a docstring, names.

        With `is_exact`, what an inner object holds has to be named on that very object.
        """
        known, public = self._vocabulary.attributes, set()
        stems = {word.rstrip("0123456789") for word in self._vocabulary.words} | {""}
        for path, attributes in Snapshot("object", 0, class_name, state).attributes(is_exact):
            keys = {
                w.rstrip("0123456789") for k in re.findall("'(.*?)'", path) for w in k.split(".")
            }
            names = (attribute for attribute in attributes if _WEIGHTS not in attribute)
            if keys <= stems and all(n in known or f"self.{last_word(n)}" in known for n in names):
                public.add(path)
        return public

    def restore(
        self,
        variable: str,
        identity: int,
        class_name: str,
        state: dict[str, Snapshot],
        held: Collection[int],
        read: Collection[str],
    ) -> None:
        """Gives an object its weights and all else that the example set, if those are `read`."""
        listing = self._listing
        before, weights = flat(self._current.get(identity, {})), {}
        public = self.public_paths(class_name, state)
        has_run = identity in self._used
        self._used.add(identity)
        for path, seen in flat(state).items():
            if (
                _WEIGHTS not in path
                and path != ".training"
                and re.split(r"\W", path)[1] not in read
            ):
                continue
            old = before.get(path)
            is_set = not old or old.content != seen.content
            is_public = path in public
            if seen.kind == "setting" and is_set:
                self._set_setting(variable, path, seen, None if has_run else old, is_public)
            if seen.kind != "array" or seen.identity in held or path.endswith(".grad"):
                continue
            spelled = f"{variable}{path}"
            if not is_set and (has_run or seen.identity in listing.known):
                continue
            is_weight = self._is_weight(path, seen)
            if not (is_weight or (is_public and (is_set or "float" in seen.dtype))):
                continue
            name = listing.known.get(seen.identity) or listing.add_input(_weight_name(path), seen)
            listing.known[seen.identity] = name
            if old and old.shape == seen.shape and name in listing.inputs:
                listing.followers[name] = Follower(len(listing.lines), spelled)
            self.note_if_private(path)
            if _WEIGHTS in path:
                weights[path[len(_WEIGHTS) + 1 : -1]] = name
            else:
                listing.lines.append(f"{spelled} = {name}")
                listing.settings_of_state[name] = listing.lines[-1]
        if weights:
            entries = ", ".join(f"{key}: {name}" for key, name in weights.items())
            listing.lines.append(f"{variable}.load_state_dict({{{entries}}}, strict=False)")
        self._current[identity] = state

    def _set_setting(
        self,
        variable: str,
        path: str,
        seen: Snapshot,
        constructed: Snapshot | None,
        is_public: bool,
    ) -> None:
        """Writes the change of one setting, whose value after the constructor was `constructed`."""
        listing = self._listing
        if path == ".training":
            listing.lines.append(f"{variable}.{'train' if seen.value else 'eval'}()")
        elif is_public and seen.value is not None:
            word = last_word(path)
            if constructed and listing.inputs.get(word, seen).content == constructed.content:
                listing.inputs[word] = seen  # The constructor stores it, so it can be given there.
            else:
                listing.lines.append(f"{variable}{path} = {listing.add_input(word, seen)}")

    def _is_weight(self, path: str, seen: Snapshot) -> bool:
        """Returns whether an object's array is a weight, as opposed to a running statistic."""
        is_updated = last_word(re.sub(r"\[.*?]", "", path)) in self._vocabulary.updated
        return seen.is_parameter or (
            "float" in seen.dtype and _WEIGHTS not in path and self._sets_private and not is_updated
        )


def _weight_name(path: str) -> str:
    """Returns a name such as `W0` for `.layers[0].W`, or `fc1_weight` for a module's."""
    if _WEIGHTS in path:
        return path[len(_WEIGHTS) :]
    return last_word(path) + "".join(re.findall(r"\[(\d+)\]", path))
