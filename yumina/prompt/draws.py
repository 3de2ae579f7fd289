"""The part that chance has in choosing lore: an entry's groups, and its probability."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

from yumina.syntax.messages import excerpt, phrase
from yumina.world.entries import Entry


class Draws:
    """The draws of one prompt. `lost` says why each entry that lost one did, by its index."""

    def __init__(self, entries: Sequence[Entry], rng: random.Random | None) -> None:
        self._entries, self._rng = entries, rng or random
        self._filled_groups: set[str] = set()
        self.lost: dict[int, str] = {}

    def losers_among(self, matched: Iterable[int]) -> list[int]:
        """Draw for entries that have just matched. A group that has its entry takes no other."""
        drawn = [index for index in matched if self._entries[index].is_drawn]
        members = defaultdict[str, list[int]](list)
        for index in drawn:
            for group in self._entries[index].groups:
                members[group].append(index)
        for group, rivals in members.items():
            self._draw_in_group(group, [index for index in rivals if index not in self.lost])
        for index in (index for index in drawn if index not in self.lost):
            entry = self._entries[index]
            if self._rng.random() * 100 < entry.probability:
                self._filled_groups.update(entry.groups)
            else:
                self.lost[index] = phrase(
                    "it has a chance of {percent}%, and was not drawn", percent=entry.probability
                )
        return [index for index in drawn if index in self.lost]

    def _draw_in_group(self, group: str, rivals: list[int]) -> None:
        is_open = rivals and group not in self._filled_groups
        winner = self._winner(rivals) if is_open else None
        reason = phrase("another entry of its group `{group}` was chosen", group=excerpt(group))
        self.lost.update({index: reason for index in rivals if index != winner})

    def _winner(self, rivals: list[int]) -> int:
        entries = self._entries
        if overriding := [index for index in rivals if entries[index].group_override]:
            return max(overriding, key=lambda index: entries[index].budget_priority)
        weights = [max(entries[index].group_weight, 0) for index in rivals]
        return self._rng.choices(rivals, weights if any(weights) else None)[0]
