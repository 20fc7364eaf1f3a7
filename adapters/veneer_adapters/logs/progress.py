"""A progress bar for a long log."""

import os
import sys
from collections.abc import Generator
from typing import IO

from veneer_macros.files import BLOCK_BYTES, stream_text

SMALLEST_WITH_A_BAR = 4 * BLOCK_BYTES


def watched(source: IO[bytes]) -> Generator[str, None, None]:
    """The log's text. A transcript that scrolls by on the terminal is progress enough, and would tear the bar."""
    size = os.fstat(source.fileno()).st_size if source.seekable() else 0
    if size < SMALLEST_WITH_A_BAR or not sys.stderr.isatty() or sys.stdout.isatty():
        yield from stream_text(source)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("Running the log", total=size)
        for block in stream_text(source):
            yield block
            progress.update(task, completed=source.tell())
