"""The part that chance has in choosing lore: an entry's groups, and its probability."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

from yumina.syntax.messages import excerpt, phrase
from yumina.world.entries import Entry


class Draws:
    """The random draws that decide which of one prompt's matched entries are sent.

    An entry goes by its index in `entries`. `lost` has the reason for each entry that lost a draw.
    """

    def __init__(self, entries: Sequence[Entry], rng: random.Random | None) -> None:
        self._entries = entries
        self._rng = random if rng is None else rng
        self._filled_groups: set[str] = set()
        self.lost: dict[int, str] = {}

    def losers_among(self, matched: Iterable[int]) -> list[int]:
        """Draw for entries that have just matched, and return those that lost.

        Groups are drawn first, and then probabilities. A group that got its entry in an earlier
        call takes no other.
        """
        drawn = [index for index in matched if self._entries[index].is_drawn]
        members = defaultdict[str, list[int]](list)
        for index in drawn:
            for group in self._entries[index].groups:
                members[group].append(index)
        for group, rivals in members.items():
            self._draw_in_group(group, [index for index in rivals if index not in self.lost])
        for index in drawn:
            if index in self.lost:
                continue
            entry = self._entries[index]
            if self._rng.random() * 100 < entry.probability:
                self._filled_groups.update(entry.groups)
            else:
                self.lost[index] = phrase(
                    "it has a chance of {percent}%, and was not drawn", percent=entry.probability
                )
        return [index for index in drawn if index in self.lost]

    def _draw_in_group(self, group: str, rivals: list[int]) -> None:
        winner = None
        if rivals and group not in self._filled_groups:
            winner = self._winner(rivals)
        reason = phrase("another entry of its group `{group}` was chosen", group=excerpt(group))
        self.lost.update({index: reason for index in rivals if index != winner})

    def _winner(self, rivals: list[int]) -> int:
        """The overriding entry of highest priority, or with none, an entry drawn by weight."""
        entries = self._entries
        if overriding := [index for index in rivals if entries[index].group_override]:
            return max(overriding, key=lambda index: entries[index].budget_priority)
        weights = [max(entries[index].group_weight, 0) for index in rivals]
        return self._rng.choices(rivals, weights if any(weights) else None)[0]
