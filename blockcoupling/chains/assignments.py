"""Lists, pinned spins and blocks, as typed on a command line."""

import re
from collections.abc import Iterable

from blockcoupling.chains.files import clean_name
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import entries


def parse_numbers(text: str, what: str) -> list[int]:
    """Whole numbers with commas or spaces between them."""
    fields = entries(text.strip().strip("{}"), what)
    if not all(re.fullmatch("[0-9]{1,9}", field) for field in fields):
        raise InputError(f"{what} must be whole numbers such as 0,1,2, not {text[:60]!r}")
    return [int(field) for field in fields]


def parse_lists(texts: Iterable[str]) -> dict[str, list[int]]:
    """Items such as `a=0,1`. One text may hold several, with `;`, `,` or a space between."""
    lists: dict[str, list[int]] = {}
    for text in (part for whole in texts for part in whole.split(";") if part.strip()):
        site, *values = text.split("=")
        if not values:
            raise InputError(f"write SITE=SPINS, such as a=0,1, not {text[:60]!r}")
        for k, value in enumerate(values, 1):
            following = ""
            if k < len(values) and (cut := re.match(r"([0-9, ]*[0-9])[, ]+(\S.*)", value)):
                value, following = cut.groups()
            spins = parse_numbers(value, f"the spins of {clean_name(site)[:60]!r}")
            if lists.setdefault(clean_name(site), spins) != spins:
                raise InputError(f"{clean_name(site)!r} is given twice, with different spins")
            site = following
    return lists


def parse_pins(texts: Iterable[str]) -> dict[str, int]:
    """Items such as `a=0`."""
    lists = parse_lists(texts)
    for site, spins in lists.items():
        if len(spins) > 1:
            raise InputError(f"{site!r} can be pinned to only one spin; give it a list instead")
    return {site: spins[0] for site, spins in lists.items()}


def parse_blocks(texts: Iterable[str]) -> list[list[str]]:
    """Items such as `a,b,c`. One text may hold several, with `;` between."""
    blocks = (part.split(",") for whole in texts for part in whole.split(";") if part.strip())
    return [[clean_name(site) for site in block if site.strip()] for block in blocks]
