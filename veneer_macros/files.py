"""Users' files as text, however they were saved."""

import io
import sys
from pathlib import Path
from typing import BinaryIO, TextIO

from veneer_macros.errors import Refusal, SetupError

SAMPLE_BYTES = 1 << 18
_PART_OF_A_CHARACTER = bytes(range(0x80, 0x100))  # a sample can end in the middle of one


def open_text(path: Path) -> TextIO:
    """Streams the file; `-` is standard input."""
    try:
        source: BinaryIO = sys.stdin.buffer if str(path) == "-" else path.open("rb", buffering=0)
        buffered = io.BufferedReader(source, SAMPLE_BYTES)  # type: ignore[type-var]
        sample = buffered.peek(SAMPLE_BYTES)
    except OSError as error:
        raise _unreadable(path, error) from None
    return io.TextIOWrapper(buffered, _encoding(sample), errors="replace")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except Refusal as refusal:
        raise SetupError(f"Cannot read {path}. {refusal}") from None
    except OSError as error:
        raise _unreadable(path, error) from None


def decode(content: bytes) -> str:
    from ftfy import guess_bytes

    try:
        return guess_bytes(content)[0].removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise Refusal("The file is cut off in the middle of a character. Save it again, as UTF-8.") from None


def is_macro_file(name: str) -> bool:
    return name.lower().endswith((".macros", ".macros.txt"))  # Notepad adds .txt unasked


def _unreadable(path: Path, error: OSError) -> SetupError:
    return SetupError(f"Cannot read {path}: {error.strerror}. Check the path.")


def _encoding(sample: bytes) -> str:
    # Statistical detectors take a short UTF-8 log with one minus sign for Windows-1252; this one prefers UTF-8.
    from ftfy import guess_bytes

    encoding = guess_bytes(sample if b"\0" in sample else sample.rstrip(_PART_OF_A_CHARACTER))[1]
    return "utf-8-sig" if encoding.startswith("utf-8") else encoding
