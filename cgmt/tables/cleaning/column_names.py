"""What a column's name suggests: an identifier, a counter, or a quantity."""

import re
from collections.abc import Iterable
from functools import lru_cache

# What a table's rows may be.
_THINGS = {
    *("row", "obs", "observation", "record", "case", "subject", "patient", "sample", "participant", "respondent"),
    *("customer", "client", "student", "employee", "member", "person", "user", "account", "order", "invoice"),
    *("ticket", "policy", "transaction", "item", "product", "part", "serial", "reference", "roll", "flight"),
}
# A name that ends in one of these is an identifier's, even where it repeats, as a patient's does at each visit.
_PLAIN_ENDINGS = {"id", "uuid", "guid", "identifier", "zip", "zipcode", "postcode", *(f"{each}id" for each in _THINGS)}
_PLAIN_NAMES = {"zip code", "postal code", "post code", "phone", "telephone", "phone number"}
# These need the values to be distinct too. After a word that is no thing, they must also look like codes.
_NUMBERINGS = {"no", "nr", "num", "number", "code", "#", "index", "name", "names"}
_LIKELY_ENDINGS = {"key", "serial", "ref", "idx"}
_LIKELY_NAMES = {*_THINGS, *_NUMBERINGS, "rowname", "rownames", "pid", "seqn", "sn", "s no", "sl no", "level 0"}
_GIVEN_BY_A_PROGRAM = re.compile(r"Unnamed: .*|\.\.\.\d+")
# Where these count up by one, they are no quantity, however well they predict.
_COUNTERS = {"n", "i", "rank", "ranking", "seq", "sequence", "line", "entry", "pos", "position", "counter"}
_LONGEST_SYMBOL = 2
# A column of one of these names may count up by one, and still be a quantity.
_QUANTITIES = {
    *("year", "yr", "quarter", "month", "week", "day", "date", "hour", "minute", "second", "time", "period", "trend"),
    *("age", "dose", "depth", "step", "epoch", "t", "count", "size", "cycle", "iteration", "experience"),
    *("atomic", "reynold", "mach", "wave", "octane"),
    *("temperature", "temp", "distance", "length", "height", "weight", "speed", "load", "pressure", "concentration"),
}
_PLINK_IDENTIFIERS = {"FID", "IID", "PAT", "MAT"}

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+|\d+|#")


def plink_identifiers(names: Iterable[str]) -> set[str]:
    """The family and person of each row of PLINK's files, and those of their parents."""
    found = _PLINK_IDENTIFIERS.intersection(name.removeprefix("#") for name in names)
    return {*found, "#FID"} if {"FID", "IID"} <= found else set()


def is_named_as_identifier(name: str) -> bool:
    words = _words(name)
    return ends_as_identifier(name) or words[:1] == ("id",) or " ".join(words) in _PLAIN_NAMES


def ends_as_identifier(name: str) -> bool:
    return not _PLAIN_ENDINGS.isdisjoint(_words(name)[-1:])


def could_be_named_as_one(name: str) -> bool:
    words = _words(name)
    if name == "NO" or not words:  # the gas
        return False
    numbers_a_thing = _numbered_word(name) in _THINGS
    is_likely = " ".join(words) in _LIKELY_NAMES or words[-1] in _LIKELY_ENDINGS
    return numbers_a_thing or is_likely or bool(_GIVEN_BY_A_PROGRAM.fullmatch(name))


def is_numbering(name: str) -> bool:
    return _numbered_word(name) is not None and not is_named_as_quantity(name)


def is_named_as_quantity(name: str) -> bool:
    is_listed = not _QUANTITIES.isdisjoint(word.removesuffix("s") for word in _words(name))
    return is_listed or bool(re.fullmatch(r"x\d*", name))


def is_named_as_counter(name: str) -> bool:
    return len(name) <= _LONGEST_SYMBOL or not _COUNTERS.isdisjoint(_words(name))


def _numbered_word(name: str) -> str | None:
    """The "loan" of "Loan No"."""
    words = _words(name)
    return words[-2] if len(words) > 1 and words[-1] in _NUMBERINGS else None


@lru_cache(maxsize=1)  # each rule asks in turn
def _words(name: str) -> tuple[str, ...]:
    """Of PassengerId, passenger_id or "Passenger ID" alike."""
    return tuple(word.lower() for word in _WORD.findall(name))
