"""The attacks, one a file, and their names."""

from cgmt.checks.arguments import looked_up
from cgmt.model.attacks.base import Attack
from cgmt.model.attacks.l2 import L2Attack
from cgmt.model.attacks.linf import LinfAttack

__all__ = ["ATTACKS", "L2", "LINF", "Attack", "attack_named"]

L2: Attack = L2Attack()
LINF: Attack = LinfAttack()
ATTACKS = {attack.name: attack for attack in (L2, LINF)}


def attack_named(name: str, option: str = "attack") -> Attack:
    return looked_up(option, name, ATTACKS)
