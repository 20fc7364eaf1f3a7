"""Users' files as text, however they were saved."""

import io
import sys
from pathlib import Path
from typing import BinaryIO, TextIO

from veneer_macros.errors import SetupError

SAMPLE_BYTES = 1 << 18
_PART_OF_A_CHARACTER = bytes(range(0x80, 0x100))  # a sample can end in the middle of one
# Left to choose among every code page, a detector misreads short Western text.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def open_text(path: Path) -> TextIO:
    """Streams the file; `-` is standard input."""
    try:
        source: BinaryIO = sys.stdin.buffer if str(path) == "-" else path.open("rb", buffering=0)
        buffered = io.BufferedReader(source, SAMPLE_BYTES)  # type: ignore[type-var]
        sample = buffered.peek(SAMPLE_BYTES)
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return io.TextIOWrapper(buffered, _encoding(sample, path), errors="replace")


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def _encoding(sample: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    whole = sample if b"\0" in sample or sample.endswith(b"\n") else sample.rstrip(_PART_OF_A_CHARACTER)
    best = from_bytes(whole, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False).best()
    if best is None:
        raise SetupError(f"{path} is not text. Save it as UTF-8.")
    return "utf_8_sig" if best.encoding in ("utf_8", "ascii") else best.encoding
