"""The attacks, one a file, and their names."""

import re

from cgmt.checks.arguments import looked_up
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks.base import Attack, SmoothAttack
from cgmt.model.attacks.l2 import L2Attack
from cgmt.model.attacks.linf import LinfAttack
from cgmt.model.attacks.lr import LrAttack

__all__ = ["ATTACKS", "L2", "LINF", "Attack", "SmoothAttack", "any_attack_named", "attack_named"]

L2: Attack = L2Attack()
LINF: Attack = LinfAttack()
ATTACKS = {attack.name: attack for attack in (L2, LINF)}
# Beyond these, one norm of the pair takes powers that floating point cannot tell from a maximum.
_LEAST_EXPONENT = 1.001
_LARGEST_EXPONENT = 1000


def attack_named(name: str, option: str = "attack") -> Attack:
    """ℓ2 or ℓ∞."""
    return looked_up(option, name, ATTACKS)


def any_attack_named(name: str) -> Attack:
    """Those, or an ℓr attack."""
    if isinstance(name, str) and name in ATTACKS:
        return ATTACKS[name]
    match = re.fullmatch(r"l(\d+(\.\d+)?)", name) if isinstance(name, str) else None
    if match is None or not _LEAST_EXPONENT <= float(match[1]) <= _LARGEST_EXPONENT:
        rule = f"l2, linf, or the like of l3 and l1.5, from l{_LEAST_EXPONENT} to l{_LARGEST_EXPONENT}"
        raise ArgumentError("attack", f"must be {rule}, got {name!r}")
    return L2 if float(match[1]) == 2 else LrAttack(float(match[1]))
