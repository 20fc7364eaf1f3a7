"""From the source of macros and tables to their trees. Every fault is raised with its place."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from veneer_macros import limits
from veneer_macros.dice.expression import Variable
from veneer_macros.errors import Refusal
from veneer_macros.language import macro_tree as tree
from veneer_macros.language.calls import Call, parse_call, parse_tokens
from veneer_macros.language.grammar import FRAGMENTS, Node, match
from veneer_macros.language.inline import INLINE, inline_call
from veneer_macros.language.notation import COMPARISON_SPELLINGS, build_sum, build_variable, whole_number
from veneer_macros.language.vocabulary import closest
from veneer_macros.replies import Piece, code, quote

VARIABLE = re.compile(r"\$([^\W\d]\w*)(?:\.([^\W\d]\w*))?")
_TEXT_PARTS = re.compile(rf"\$\$|{VARIABLE.pattern}|{INLINE.pattern}")
_HINTS = {
    "let": "let name = roll 2d6",
    "if": "if $hit.success { say yes } else { say no }",
    "else": "if $hit.success { say yes } else { say no }",
    "repeat": "repeat 3 { roll 1d6 }",
    "for": "for foe in $targets { say $foe }",
    "stop": "stop",
}


class Fault(Refusal):
    def __init__(self, at: int, *cause: Piece) -> None:
        super().__init__(*cause)
        self.at = at

    def place(self, source: str) -> tuple[int, int]:
        """Line and column, from 1."""
        return source.count("\n", 0, self.at) + 1, self.at - source.rfind("\n", 0, self.at)


@contextmanager
def faults_at(at: int) -> Iterator[None]:
    try:
        yield
    except Fault:
        raise
    except Refusal as refusal:
        raise Fault(at, refusal.cause, f" Try {refusal.example}" if refusal.example else "") from None


def parse_file(source: str) -> tree.MacroFile:
    game, game_at, at, definitions = "", 0, 0, []
    while (gap := match("skip", source, at, nests=False)) and (at := gap.end) < len(source):
        if head := match("keyword", source, at, nests=False):
            comment = _comment_above(source, gap.start, at)
            definition, at = _Builder(source).definition(cast(tree.Sort, head.match["sort"].lower()), head, comment)
            definitions.append(definition)
        elif (line := match("game", source, at, nests=False)) and not (game or definitions):
            game, game_at, at = line.match["name"].lower(), at, line.end
        else:
            found = quote(source[at : at + 60].partition("\n")[0], 40)
            hint = "The game line comes first, and once." if line else "Start a comment with #."
            raise Fault(
                at,
                "I expected ",
                code("macro NAME { … }"),
                " or ",
                code("table NAME { … }"),
                ", not ",
                found,
                f". {hint}",
            )
    return tree.MacroFile(game, game_at, tuple(definitions))


def _comment_above(source: str, start: int, end: int) -> str:
    *lines, _ = source[start:end].split("\n")
    comment: list[str] = []
    for line in lines[1 if start else 0 :]:  # the first is the end of the definition before
        comment = [*comment, line.strip().lstrip("#").strip()] if line.strip().startswith("#") else []
    return " ".join(comment)


class _Builder:
    def __init__(self, source: str) -> None:
        self._source = source
        self._known = {"me"}
        self._calls: list[tree.Step | tree.Inline] = []
        self._depth = 0

    def definition(self, sort: tree.Sort, head: Node, comment: str) -> tuple[tree.Definition, int]:
        with faults_at(head.start):
            node = match(sort, self._source, head.end, nests=False)
            if node is None:
                example = "macro NAME(ARGUMENTS) { … }" if sort == "macro" else "table NAME { one; two }"
                raise Refusal("Write ", code(example), ", with a name of one word.")
            limits.CHARACTERS.check(node.end - head.start)
            heading = node.children[0].match
            limits.NAME.check(len(heading["name"]))
        parameters = self._parameters(heading["parameters"] or "", heading.start("parameters"))
        if sort == "table" and parameters:
            raise Fault(head.end, "A table takes no arguments.")
        body = self._block(node.children[1]) if sort == "macro" else ()
        rows = self._rows(node) if sort == "table" else ()
        source = (f"# {comment}\n" if comment else "") + self._source[head.start : node.end]
        name, calls = heading["name"].lower(), tuple(self._calls)
        return tree.Definition(sort, name, comment, source, head.end, calls, parameters, body, rows), node.end

    def _parameters(self, text: str, start: int) -> tuple[tree.Parameter, ...]:
        parameters: list[tree.Parameter] = []
        at = 0
        while text[at:].strip():
            with faults_at(start + at):
                node = match("parameter", text, at)
                if node is None:
                    raise Refusal("Arguments are names with commas between: ", code("(who, bonus = 0, others...)"), ".")
                name, default = node.match["name"].lower(), node.match["default"]
                if name in self._known:
                    raise Refusal(quote(name), " is taken. Give the argument another name.")
                if parameters and parameters[-1].rest:
                    raise Refusal("The argument with ", code("..."), " takes all that is left, so it comes last.")
                if parameters and parameters[-1].default is not None and not (default or node.match["rest"]):
                    raise Refusal("An argument without a default cannot follow one that has a default.")
                if default and "$" in default:
                    raise Refusal("A default cannot use a variable.")
                parameters.append(
                    tree.Parameter(name, parse_tokens(default.strip()) if default else None, bool(node.match["rest"]))
                )
            self._known.add(name)
            at = node.end
        return tuple(parameters)

    def _rows(self, node: Node) -> tuple[tree.Row, ...]:
        _, opening, pairs, _, closing = node.children
        rows = []
        for found in (pair.children[1].match for pair in pairs.children):
            if re.match(r"(?i)(?:macro|table) +\S+.*\{", found[0]):
                raise Fault(opening.end - 1, "This { is never closed.")
            with faults_at(found.start()):
                weight = whole_number(found["weight"] or "1")
            rows.append(tree.Row(weight, self._text(found["text"], found.start("text"))))
        _require_closed(opening, closing)
        if not 1 <= sum(row.weight for row in rows) <= limits.SIDES.most:
            raise Fault(
                opening.end - 1, f"A table needs entries, whose weights add up to between 1 and {limits.SIDES.most:,}."
            )
        return tuple(rows)

    def _block(self, node: Node) -> tree.Block:
        opening, pairs, _, closing = node.children
        self._depth += 1
        if self._depth > limits.NESTING.most:
            raise Fault(opening.end - 1, limits.NESTING.refusal().cause)
        statements = []
        for statement in (pair.children[1].children[0] for pair in pairs.children):
            if statement.expr.name == "broken" and re.match(r"(?i)(?:macro|table) ", statement.text):
                raise Fault(
                    opening.end - 1, "This { is not closed before the next definition. One cannot hold another."
                )
            with faults_at(statement.start):
                statements.append(self._statement(statement))
        _require_closed(opening, closing)
        self._depth -= 1
        return tuple(statements)

    def _statement(self, node: Node) -> tree.Statement:
        match node.expr.name:
            case "step":
                return self._step(node)
            case "say":
                return tree.Say(self._text(node.match["text"], node.match.start("text")))
            case "stop":
                return tree.Stop()
            case "let":
                chosen = node.children[1].children[0]
                value = self._step(chosen) if chosen.expr.name == "step" else self._condition(chosen.children[0])
                return tree.Let(self._name(node.children[0]), value)
            case "branch":
                return tree.Branch(tuple(self._choices(node)))
            case "loop":
                return tree.Repeat(self._arithmetic(node.children[1]), self._block(node.children[3]))
            case "each":
                head, among, body = node.children
                self._require_known(among.text, among.start)
                return tree.Each(self._name(head), build_variable(among), self._block(body))
        word = re.split(r"\W", node.text.lower())[0]
        word = word if word in _HINTS else next(iter(closest(word, _HINTS)), "")
        if word:
            raise Refusal("I cannot read ", quote(node.text, 60), ". Write it like ", code(_HINTS[word]))
        raise Refusal("I cannot read ", quote(node.text, 60), ". A statement starts with a command, such as roll.")

    def _name(self, node: Node) -> str:
        name: str = node.match["name"].lower()
        if name == "me":
            raise Refusal(code("me"), " is always the caller's character. Choose another name.")
        self._known.add(name)
        return name

    def _choices(self, node: Node) -> Iterator[tuple[tree.Condition, tree.Block]]:
        while node.expr.name == "branch":
            _, condition, body, otherwise = node.children
            yield self._condition(condition), self._block(body)
            if not otherwise.children:
                return
            node = otherwise.children[0].children[1].children[0]
        yield True, self._block(node)

    def _step(self, node: Node) -> tree.Step:
        call = parse_call(node.match["call"].strip())
        assert call is not None
        self._require_known(node.text, node.start)
        self._calls.append(step := tree.Step(call, node.start))
        _parse_arguments(call)
        return step

    def _condition(self, node: Node) -> tree.Condition:
        kind, children = node.expr.name, node.children
        if kind in ("condition", "conjunction"):
            operands = [self._condition(each) for each in (children[0], *(link.children[1] for link in children[1]))]
            return tree.Logic("or" if kind == "condition" else "and", tuple(operands)) if operands[1:] else operands[0]
        if kind == "negation" and not children[0].expr.name:
            return tree.Logic("not", (self._condition(children[0].children[1]),))
        if kind in ("negation", "side", "value", "enclosed"):
            return self._condition(children[kind == "enclosed"])
        if kind == "comparison":
            sign = children[1].match["comparison"]
            return tree.Comparison(
                self._condition(children[0]), COMPARISON_SPELLINGS.get(sign, sign), self._condition(children[2])
            )
        if kind == "sum":
            arithmetic = self._arithmetic(node)
            return arithmetic.expression if isinstance(arithmetic.expression, Variable) else arithmetic
        return bool(node.match["yes"]) if kind == "truth" else parse_tokens(node.text)[0]

    def _arithmetic(self, node: Node) -> tree.Arithmetic:
        self._require_known(node.text, node.start)
        match("sum", node.text)  # for its check on nesting
        return tree.Arithmetic(build_sum(node), len(node.text))

    def _text(self, text: str, start: int) -> tree.Text:
        text = text.rstrip()
        if re.fullmatch(FRAGMENTS["QUOTED"], text):
            text, start = text[1:-1], start + 1
        self._require_known(text.replace("$$", "  "), start)
        parts: list[str | Variable | tree.Inline] = []
        done = 0
        for found in _TEXT_PARTS.finditer(text):
            parts.append(text[done : found.start()])
            done = found.end()
            if found[1]:
                parts.append(Variable(found[1].lower(), (found[2] or "").lower()))
            elif found[3] and (call := inline_call(found[3], in_macro=True)):
                with faults_at(start + found.start()):
                    _parse_arguments(call)
                self._calls.append(inline := tree.Inline(call, start + found.start()))
                parts.append(inline)
            else:
                parts.append("$" if found[0] == "$$" else found[0])
        return (*parts, text[done:])

    def _require_known(self, text: str, start: int) -> None:
        for found in VARIABLE.finditer(text):
            if (name := found[1].lower()) not in self._known:
                close = closest(name, self._known)
                hint = f"Did you mean ${close[0]}?" if close else "Make it an argument, or set it first with let."
                raise Fault(start + found.start(), quote(f"${name}"), f" has no value here. {hint}")


def _require_closed(opening: Node, closing: Node) -> None:
    if not closing.text:
        raise Fault(opening.end - 1, "This { is never closed.")


def _parse_arguments(call: Call) -> None:
    """Now rather than at the first run, so that a fault shows at once. Only the roll command takes dice."""
    if call.name in ("roll", "r") and (not call.rest or call.rest[0].isdigit() or call.tokens[0].kind == "amount"):
        if not VARIABLE.match(call.rest):  # it may hold a skill
            _ = call.roll
    else:
        _ = call.tokens
