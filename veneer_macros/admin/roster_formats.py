"""Reads the tables of a workbook or a Markdown file as rows of text."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from veneer_macros.errors import SetupError

Grid = dict[int, list[str]]
"""Rows of cells, by the number that their file shows."""

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MOST_UNPACKED_BYTES = 100_000_000


def workbook_tables(content: bytes, file: object) -> dict[str, Grid]:
    """The visible sheets, by their names in messages."""
    try:
        if content.startswith(WORKBOOK_STARTS[0]):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(each.file_size for each in archive.infolist()) > MOST_UNPACKED_BYTES:
                    raise SetupError(f"{file} unpacks past the limit of {MOST_UNPACKED_BYTES:,} bytes in a workbook.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        tables: dict[str, Grid] = {}
        for name in shown:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows: Sequence[Sequence[object]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            tables[f"sheet {name}"] = {number: list(map(_text, row)) for number, row in enumerate(rows, 1)}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise SetupError(
            f"Cannot read {file} as a workbook: {error}. Save the sheet as CSV, and import that."
        ) from None
    return tables


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def markdown_tables(text: str, file: object) -> dict[str, Grid]:
    """The tables of a text, without their emphasis and links, by their names in messages."""
    if not re.search(r"-:? *\||\| *:?-", text):  # no line under headings, so a large CSV is spared the parser
        return {}
    text = re.sub(r"(?m)^```\w*", "", text)  # as it is pasted from a chat
    lines, tables = re.split(r"\r\n?|\n", text), {}
    tokens = iter(MarkdownIt("zero").enable(["table", "emphasis", "escape", "backticks", "link", "entity"]).parse(text))

    def until(closing: str) -> Iterator[str]:
        while (token := next(tokens)).type != closing:
            if token.type == "inline":
                yield re.sub(r"<br ?/?>", "\n", "".join(each.content for each in token.children or ()))

    for token in tokens:
        if token.type == "table_open" and token.map:
            grid: Grid = {}
            tables[f"the table at row {token.map[0] + 1}"] = grid
        elif token.type == "tr_open" and token.map:
            number = token.map[0] + 1
            grid[number] = list(until("tr_close"))
            if _count_cells(lines[number - 1]) > len(grid[number]):  # the parser drops the rest
                raise SetupError(f"{file}, row {number}: it has more cells than there are headings.")
    return tables


def _count_cells(line: str) -> int:
    """How many cells a table's line has, up to the last that is filled."""
    return len(re.split(r"(?<!\\)\|", line.rstrip("| ").strip().removeprefix("|")))
