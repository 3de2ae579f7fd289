"""Operands with grammars of their own: `[hp: clamp 0..50]` and `[hp: roll 2d6+1]`."""

import yumina


class Clamp(yumina.Update):
    def update(self, old):
        low, high = self.value
        if type(old) not in (int, float):
            raise yumina.Refusal("only a number can be clamped")
        return max(low, min(old, high))


class Roll(yumina.RandomUpdate):
    def roll(self, old, rng):
        count, sides, bonus = self.value
        if count not in range(1, 101) or sides not in range(1, 1001):
            raise yumina.Refusal("roll up to 100 dice, of up to 1,000 sides", code="out-of-range")
        return sum(rng.randint(1, sides) for _ in range(count)) + (bonus or 0)


clamp = yumina.Operation("clamp", 'start: NUMBER ".." NUMBER', Clamp, "Keep a number in a range.")
roll = yumina.Operation("roll", 'start: NUMBER "d" NUMBER ["+" NUMBER]', Roll, "Set it by dice.")
language = yumina.Language(operations=[clamp, roll])
