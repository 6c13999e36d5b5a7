"""What `check` returns."""

from newsbayes.results import Result


class Damage(Result):
    file: str | None
    """None where files do not fit each other; the message then names them."""
    message: str
    """What is wrong and the way out, or what was done about it."""
    repairable: bool = False
    repaired: bool = False


class CheckResult(Result):
    files_checked: int
    damaged: tuple[Damage, ...]
    ok: bool
    """Whether no damage is left."""
