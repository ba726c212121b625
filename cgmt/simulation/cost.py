"""What a trial will take, estimated before it runs."""

from cgmt.simulation.setting import Setting


def dense_seconds(n: int, p: int) -> float:
    """A rough time on one core: the draw and some dozens of products, then the Gram matrix and its factors."""
    side = min(n, p)
    return 2e-3 + 4e-8 * n * p + 2.5e-11 * n * p * side + 5e-11 * side**3


def dense_bytes(n: int, p: int) -> float:
    return 8.0 * (3 * n * p + 4 * min(n, p) ** 2 + 100 * (n + p))


def seconds(setting: Setting) -> float:
    return dense_seconds(setting.n, setting.p)


def memory(setting: Setting) -> float:
    return dense_bytes(setting.n, setting.p)
