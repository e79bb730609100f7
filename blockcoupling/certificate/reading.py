"""Opens a certificate, to display it or to run its chain. Only `check` establishes its claim."""

import json
import os

from blockcoupling.certificate import records
from blockcoupling.certificate.extremes import ExtremesResult
from blockcoupling.certificate.interval import IntervalResult
from blockcoupling.certificate.result import BlockResult, Result
from blockcoupling.criteria import EXTREMES
from blockcoupling.errors import InputError
from blockcoupling.output import PathName

MAX_BYTES = 1 << 28
# By `method`. Any other is a way of coupling the cases of a block.
KINDS: dict[str, type[Result]] = {"interval": IntervalResult, EXTREMES: ExtremesResult}


def read_certificate(path: PathName) -> Result:
    """The claim of a well-formed certificate of any format, unchecked.

    >>> bc.verify(bc.colourings(9), "1x1").save("nine.json")
    >>> bc.read_certificate("nine.json").upper
    Fraction(4, 5)
    """
    return parse_certificate(certificate_bytes(path), path)


def certificate_bytes(path: PathName) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a certificate is given by its file's name, not as {type(path).__name__}")
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_BYTES} bytes for a certificate")
    return content


def parse_certificate(content: bytes, path: PathName) -> Result:
    try:
        document = json.loads(content)
        if document["format"] not in range(1, records.FORMAT + 1):
            raise InputError(f"this release reads formats 1 to {records.FORMAT} only")
        kind = KINDS.get(document["method"], BlockResult)
        result = kind(records.from_json(document, kind.record_type))
        result.require_consistent()
        return result
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        cause = f"the field {error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a readable certificate: {cause}") from error
