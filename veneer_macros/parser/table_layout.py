"""Finds the rows in a table as it was pasted: under a title and header, in Markdown or CSV, or wrapped over lines."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from veneer_macros.parser.diagnostics import SourceError
from veneer_macros.parser.grammar import MINUS
from veneer_macros.parser.table_labels import FACES, IF_TEXT, Entry, Label, are_faces, count_up, read_label
from veneer_macros.replies import quote

MOST_HEADING_LINES = 6
DIE = re.compile(r"(?<!\w)(?P<count>\d{0,2})[dD](?P<sides>\d{1,7}|%)(?!\w)")
_DIE_HEADER = re.compile(rf"\W*+(?:(?i:roll|dice|die)\W++)?{DIE.pattern}(?:\W*$| *[|,;:]|\W+[A-Z])")
_RULE = re.compile(r"(?=.*[-=─]{3}|[^|]*+\|.*-|[^-]*+-.*\|)[-=─|:+ ]+")
_EMPTY = re.compile(r"[|,; ]*|`{3}\w*")
_CSV = re.compile(rf'"?{FACES.pattern}{MINUS}?"? ?(?P<delimiter>[,;])', re.IGNORECASE)
_THOUSANDS = re.compile(r"\d{1,3},\d{3}\b")
_BULLET = re.compile(r"[-*•] +(?=\**\d)")
_WEIGHTS = re.compile(r"(?i)\W*weights?\b")


class Layout(NamedTuple):
    heading: list[Entry]  # the title and header
    rows: list[Entry]
    numbered: bool  # whether the rows are known to start with faces or shares


def read_layout(source: str, pieces: Sequence[Entry]) -> Layout:
    """`pieces` are the texts between semicolons and line ends. Each is a row, unless the table shows otherwise."""
    lines = list(_lines(source, pieces))
    if len(lines) == 1:
        headed = len(pieces) > 2 and _DIE_HEADER.match(pieces[0].text) and read_label(pieces[1])
        return Layout([pieces[0]], list(pieces[1:]), True) if headed else Layout([], list(pieces), False)
    texts = [Entry(line[0].at, source[line[0].at : line[-1].at + len(line[-1].text)].strip()) for line in lines]
    rules = [each.at for each in texts[1:MOST_HEADING_LINES] if _RULE.fullmatch(each.text)]
    texts = [each for each in texts if not (_EMPTY.fullmatch(each.text) or _RULE.fullmatch(each.text))]
    texts = list(_with_lone_numbers_joined(_from_csv([_without_bullet(each) for each in texts])))
    labels = [read_label(each) for each in texts]
    start = _first_row(texts, labels)
    heading, found = texts[:start], [each for each in labels[start:] if each]
    if heading and _WEIGHTS.match(heading[-1].text) and len(found) == len(texts) - start:
        return Layout(heading, [Entry(each.bare.at, f"{each.low}: {each.bare.text}") for each in found], False)
    if _is_numbered(heading, found, len(texts) - start):
        _require_heading(heading)
        return Layout(heading, list(_rows(texts[start:], labels[start:], heading)), True)
    if rules and any("|" in each.text for each in texts):
        rows = [Entry(each.at, each.text.strip("| ")) for each in texts if each.at > rules[0]]
        return Layout([], rows or list(pieces), False)
    die = _DIE_HEADER.match(pieces[0].text)
    counts_the_rest = die and die["count"] in ("", "1") and die["sides"] == str(len(lines) - 1)
    return Layout([], texts[1:] if counts_the_rest and texts[1:] else list(pieces), False)


def _lines(source: str, pieces: Sequence[Entry]) -> Iterator[list[Entry]]:
    line = [pieces[0]]
    for piece in pieces[1:]:
        if "\n" in source[line[-1].at : piece.at]:
            yield line
            line = []
        line.append(piece)
    yield line


def _without_bullet(line: Entry) -> Entry:
    bullet = _BULLET.match(line.text)
    return Entry(line.at + bullet.end(), line.text[bullet.end() :]) if bullet else line


def _from_csv(lines: list[Entry]) -> list[Entry]:
    """If the lines are CSV, write each row as `NUMBER | TEXT`."""
    matches = [_CSV.match(each.text) for each in lines]
    found = [each for each in matches if each]
    if len(found) < 2 or 3 * len(found) < len(lines) or all(_THOUSANDS.match(each.string) for each in found):
        return lines
    first = matches.index(found[0])
    rows, taken = lines[:first], 0
    reader = csv.reader(
        (f"{each.text} " for each in lines[first:]), delimiter=found[0]["delimiter"], skipinitialspace=True
    )
    for cells in reader:
        line = lines[first + taken]
        if matches[first + taken]:
            text = ", ".join(filter(None, map(str.strip, cells[1:])))
            if not text or (reader.line_num > taken + 1 and any(matches[first + taken + 1 : first + reader.line_num])):
                raise SourceError(line.at, quote(line.text, 40), " has no entry, or a quotation that is not closed.")
            rows.append(Entry(line.at, f"{cells[0]} | {text}"))
        else:
            rows += lines[first + taken : first + reader.line_num]
        taken = reader.line_num
    return rows


def _with_lone_numbers_joined(lines: list[Entry]) -> Iterator[Entry]:
    """A web page's table is often copied as one cell a line."""
    lone = [bool(FACES.fullmatch(each.text)) for each in lines]
    first = lone.index(True) if any(lone) else 0
    if sum(lone) < 2 or lone[-1] or not all(lone[first::2]) or any(lone[first + 1 :: 2]):
        yield from lines
        return
    yield from lines[:first]
    for number, text in zip(lines[first::2], lines[first + 1 :: 2], strict=True):
        yield Entry(number.at, f"{number.text} | {text.text}")


def _first_row(lines: list[Entry], labels: list[Label | None]) -> int:
    places = [place for place, label in enumerate(labels) if label]
    found = [label for label in labels if label]
    if len(found) > 2 and not (found[0].mark or found[0].is_range) and found[1].low < found[0].low:
        above_header = any(_DIE_HEADER.match(each.text) for each in lines[places[0] : places[1]])
        if above_header or (found[1].low == 1 and found[0].low == found[-1].high):
            return places[1]  # under a title such as "20 things in a pocket"
    return places[0] if places else 0


def _is_numbered(heading: list[Entry], labels: list[Label], lines: int) -> bool:
    if len(labels) < 2 or len(heading) > MOST_HEADING_LINES:
        return False
    if any(_DIE_HEADER.match(each.text) for each in heading):
        return True
    if all(each.percent for each in labels) and sum(each.low for each in labels) == 100:
        return True
    if any(each.percent and not each.is_range for each in labels) and not any(each.is_range for each in labels):
        return False
    runs = len(labels) > 2 and count_up(labels) == len(labels) - 1
    if any(each.mark == ":" for each in labels):  # which may be weights
        return are_faces(labels, len(labels) if runs and len(heading) < 3 else lines)
    return runs or 2 * len(labels) > lines + len(heading) or count_up(labels) == lines - 1


def _require_heading(heading: list[Entry]) -> None:
    for line in heading:
        if _has_a_broken_number(line) and not read_label(line):
            raise _unreadable(line)


def _has_a_broken_number(line: Entry) -> bool:
    """Such as 1-Mar, which a spreadsheet makes of 1-3, or a number with no entry."""
    text = line.text.lstrip("| ")
    return bool(re.match(rf"(?:{MINUS})?\d|[A-Z][a-z]{{2}}-\d", text)) and not DIE.match(text)


def _unreadable(line: Entry) -> SourceError:
    return SourceError(line.at, "I cannot read ", quote(line.text, 40), " as a number and its entry.", IF_TEXT)


def _rows(lines: list[Entry], labels: list[Label | None], heading: list[Entry]) -> Iterator[Entry]:
    """Join each wrapped line to its row. The first line has a label."""
    last = max(place for place, label in enumerate(labels) if label)
    repeated = {each.text for each in heading}  # as at the top of a second page
    rows: list[list[Entry]] = []
    for place, (line, label) in enumerate(zip(lines, labels, strict=True)):
        if label:
            rows += [[each] for each in _split(line, label)]
        elif _has_a_broken_number(line):
            raise _unreadable(line)
        elif line.text not in repeated:
            if line.text.startswith("|") or (place > last and not _continues(rows[-1][-1].text, line.text, rows[0])):
                advice = " has no number. Give it one, join it to the line above, or leave it out."
                raise SourceError(line.at, quote(line.text, 40), advice)
            rows[-1].append(line)
    for row in rows:
        yield Entry(row[0].at, " ".join(each.text for each in row))


def _continues(before: str, line: str, first_row: list[Entry]) -> bool:
    """Whether a line under the last row is part of it, and not a footnote or an entry that lacks its number."""
    ends_a_sentence = first_row[-1].text.endswith(".") and line.endswith(".") and not before.endswith(".")
    return line[0].islower() or ends_a_sentence or before.endswith(",") or before.count('"') % 2 == 1


def _split(line: Entry, label: Label) -> Iterator[Entry]:
    """Split a line at each semicolon that the next number follows, written as the line's own is."""
    start = 0
    for semicolon in re.finditer(r"; *(?=[\d≥>])", line.text):
        after = read_label(Entry(line.at + semicolon.end(), line.text[semicolon.end() :][:80]))
        alike = after and after.mark == label.mark and (after.mark or after.is_range or label.is_range)
        if after and alike and (after.mark or after.low == label.high + 1):
            yield Entry(line.at + start, line.text[start : semicolon.start()].rstrip())
            start, label = semicolon.end(), after
    yield Entry(line.at + start, line.text[start:])
