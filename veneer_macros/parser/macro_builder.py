"""Builds one definition's syntax tree from its parse tree. Every error is raised with its place."""

import re
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from veneer_macros import limits
from veneer_macros.errors import Refusal
from veneer_macros.parser import diagnostics, keyword_statements
from veneer_macros.parser import macro_tree as tree
from veneer_macros.parser.calls import parse_call, parse_tokens
from veneer_macros.parser.decks import read_cards
from veneer_macros.parser.diagnostics import SourceError, errors_at
from veneer_macros.parser.grammar import Node, match
from veneer_macros.parser.lookup_tables import is_lookup, read_lookup
from veneer_macros.parser.paths import read_variable
from veneer_macros.parser.random_tables import read_numbering
from veneer_macros.parser.table_labels import Entry
from veneer_macros.parser.value_builder import ValueBuilder
from veneer_macros.replies import code, quote

_DEFINITION_START = re.compile(r"(?i)(?:macro|table|deck) +\S[^{]*\{")
_NEVER_CLOSED = "This { is never closed."
_WORD_IN_AN_EXPRESSION = re.compile(r"(\w+)(?:\.\w| *[-+*/<>=!])")


class Builder(ValueBuilder):
    def __init__(
        self, source: str, dice_commands: Collection[str], stored: bool = False, known: Collection[str] = ()
    ) -> None:
        super().__init__(dice_commands, known)
        self.source, self._stored = source, stored
        self._examples: list[str] | None = None  # only a rule has them
        self._deciding: dict[str, None] = {}
        self._depth = 0

    def definition(self, kind: tree.DefinitionKind, head: Node, comment: str) -> tuple[tree.Definition, int]:
        with errors_at(head.start):
            node = match(kind, self.source, head.end, nests=False)
            if node is None:
                example = "macro NAME(ARGUMENTS) { … }" if kind == "macro" else kind + " NAME { one; two }"
                raise Refusal("Write ", code(example), ", with a name of one word.")
            limits.CHARACTERS.check(node.end - head.start)
            heading = node.children[0].match
            limits.NAME.check(len(heading["name"]))
        parameters = self._parameters(heading["parameters"] or "", heading.start("parameters"))
        if kind != "macro" and parameters:
            raise SourceError(head.end, f"A {kind} takes no arguments.")
        body = self._block(node.children[1]) if kind == "macro" else ()
        dice, rows = self._rows(node, kind) if kind != "macro" else (tree.NO_DICE, ())
        source = (f"# {comment}\n" if comment else "") + self.source[head.start : node.end]
        name, calls, facts = heading["name"].lower(), tuple(self._calls), tuple(self._facts)
        built = tree.Definition(kind, name, comment, source, head.end, calls, facts, parameters, body, rows, dice)
        return replace(built, deciding_words=tuple(self._deciding)), node.end

    def rule(self, name: str, at: int, comment: str = "") -> tuple[tree.Definition, int]:
        """Build a game's rule from the arguments, if any, and the block that stand at `at`. Returns its end too."""
        with errors_at(at):
            node = match("rule_body", self.source, at, nests=False)
            if node is None:
                raise Refusal("A rule goes in braces: ", code(f"{name} {{ … }}"), ".")
            limits.CHARACTERS.check(node.end - at)
        head, self._examples = node.children[0].match, []
        parameters = self._parameters(head["parameters"] or "", head.start("parameters"))
        body, source = self._block(node.children[1]), self.source[at : node.end]
        parts = tuple(self._calls), tuple(self._facts), parameters, body
        built = tree.Definition("macro", name, comment, source, at, *parts)
        return replace(built, examples=tuple(self._examples), recalled=tuple(self._recalled)), node.end

    def expression(self, at: int) -> tuple[tree.Condition, int]:
        """Build the expression that stands at `at`, which may have no dice. Returns its end too."""
        with errors_at(at):
            node = match("condition", self.source, at, nests=False)
            if node is None:
                raise Refusal("I expected a value here, such as ", code("1 + $me.level / 2"), ".")
            self._dice_allowed = False
            return self.condition(node), node.end

    def _parameters(self, text: str, start: int) -> tuple[tree.Parameter, ...]:
        parameters: list[tree.Parameter] = []
        at = 0
        while text[at:].strip():
            with errors_at(start + at):
                node = match("parameter", text, at)
                if node is None:
                    raise Refusal("Arguments are names with commas between: ", code("(who, bonus = 0, others...)"), ".")
                name, default, rest = node.match["name"].lower(), node.match["default"], bool(node.match["rest"])
                if name in self._known:
                    raise Refusal(quote(name), " is taken. Give the argument another name.")
                if parameters and parameters[-1].rest:
                    raise Refusal("The argument with ", code("..."), " takes all that is left, so it comes last.")
                if parameters and parameters[-1].default is not None and not (default or rest):
                    raise Refusal("An argument without a default cannot follow one that has a default.")
                if default and "$" in default:
                    raise Refusal("A default cannot use a variable.")
                parameters.append(tree.Parameter(name, parse_tokens(default.strip()) if default else None, rest))
            self._known.add(name)
            self._results[name] = None
            at = node.end
        return tuple(parameters)

    def _rows(self, node: Node, kind: str) -> tuple[tree.TableDice, tuple[tree.Row, ...]]:
        _, opening, pairs, _, closing = node.children
        entries = [Entry(row.start, row.text.rstrip()) for row in (pair.children[1] for pair in pairs.children)]
        if not closing.text or any(_DEFINITION_START.match(entry.text) for entry in entries):
            raise SourceError(opening.end - 1, _NEVER_CLOSED)
        if not entries:
            raise SourceError(opening.end - 1, f"A {kind} needs entries.")
        if kind == "deck":
            return read_cards(entries)
        with errors_at(entries[0].at):
            if is_lookup(entries):
                dice, numbered = tree.NO_DICE, read_lookup(entries)
            else:
                dice, numbered = read_numbering(self.source, entries, self._stored)
        return dice, tuple(tree.Row(reach, self.text(entry.text, entry.at)) for reach, entry in numbered)

    def _block(self, node: Node) -> tree.Block:
        opening, pairs, _, closing = node.children
        brace = opening.end - 1
        self._depth += 1
        if self._depth > limits.NESTING.maximum:
            raise SourceError(brace, limits.NESTING.refusal().cause)
        statements = []
        for statement in (pair.children[1].children[0] for pair in pairs.children):
            if statement.expr.name == "broken" and re.match(r"(?i)(?:macro|table) ", statement.text):
                raise SourceError(brace, "This { is not closed before the next definition. One cannot hold another.")
            if self._examples is not None and statement.text.startswith("example "):
                self._examples.append(statement.text.removeprefix("example ").strip())
                continue
            with errors_at(statement.start):
                statements.append(self._statement(statement))
        if not closing.text:
            raise SourceError(brace, _NEVER_CLOSED)
        self._depth -= 1
        return tuple(statements)

    def _statement(self, node: Node) -> tree.Statement:
        if node.expr.name != "say":
            diagnostics.require_one_test_per_count(node.text)
        match node.expr.name:
            case "step":
                return self._step_or_statement(node)
            case "say":
                return tree.Say(self.text(node.match["text"], node.match.start("text")))
            case "stop":
                return tree.Stop()
            case "let":
                return self._let(node.children[0], node.children[1].children[0])
            case "branch":
                return tree.Branch(tuple(self._choices(node)))
            case "loop":
                return tree.Repeat(self._arithmetic(node.children[1]), self._block(node.children[3]))
            case "each":
                head, among, body = node.children
                self.require_known(among.text, among.start)
                return tree.Each(self._name(head), read_variable(among.text), self._block(body))
        raise diagnostics.unreadable(node.text, self._known)

    def _step_or_statement(self, node: Node) -> tree.Statement:
        """Outside a game's rules, `return` and the like may be macros, and so any text may follow them."""
        text = node.match["call"]
        call = parse_call(text.strip())
        if call is None or call.name not in keyword_statements.EXAMPLES:
            assignment = diagnostics.missing_let(text)
            if assignment and self._examples is not None:
                raise assignment
            return self._step(node, str(assignment or ""))  # in a macro, = may stand before a command's arguments
        at = node.match.start("call") + text.index(call.rest, len(call.name))
        if self._examples is not None:
            return keyword_statements.build(self, call, at)
        self.require_known(node.text, node.start)
        try:
            statement, mistake = keyword_statements.build(self, call, at), ""
        except Refusal as refusal:
            statement, mistake = None, str(refusal)
        if call.name in keyword_statements.DECIDING:
            self._deciding[call.name] = None
        self._calls.append(step := tree.Step(call, node.start, mistake))
        return tree.UnlessMacro(step, statement)

    def _let(self, head: Node, chosen: Node) -> tree.Let:
        value = self.assigned(chosen)
        return tree.Let(self._name(head, value if isinstance(value, tree.Step) else None), value)

    def assigned(self, node: Node) -> tree.Step | tree.Condition:
        """Build what follows `let NAME =` or `return`."""
        if node.expr.name != "step":
            return self.condition(node.children[0])
        text = node.text.strip().lower()
        if (word := _WORD_IN_AN_EXPRESSION.match(text)) and word[1] in self._known:
            raise diagnostics.missing_dollar(word[1])
        hint = f"Did you mean ${text}?" if text in self._known else "If it is text, put it in quotes."
        return self._step(node, hint)

    def _name(self, node: Node, step: tree.Step | None = None) -> str:
        name: str = node.match["name"].lower()
        if name == "me":
            raise Refusal(code("me"), " is always the caller's character. Choose another name.")
        self._known.add(name)
        self._results[name] = None if name in self._results else step
        return name

    def _choices(self, node: Node) -> Iterator[tuple[tree.Condition, tree.Block]]:
        while node.expr.name == "branch":
            _, condition, body, otherwise = node.children
            yield self.condition(condition), self._block(body)
            if not otherwise.children:
                return
            node = otherwise.children[0].children[1].children[0]
        yield True, self._block(node)

    def _step(self, node: Node, hint: str = "") -> tree.Step:
        call = parse_call(node.match["call"].strip())
        assert call is not None
        self.require_known(node.text, node.start)
        diagnostics.require_counted_lists(node.text, self._is_roll)
        self._calls.append(step := tree.Step(call, node.start, hint))
        diagnostics.require_sound_arguments(call, self._dice_commands, self._known)
        return step


def comment_above(source: str, start: int, end: int) -> str:
    *lines, _ = source[start:end].split("\n")
    comment: list[str] = []
    for line in reversed(lines[1 if start else 0 :]):  # the first is the end of the definition before
        if not line.strip().startswith("#"):
            break
        comment.append(line.strip().lstrip("#").strip())
    return " ".join(reversed(comment))
