"""Puts a game block's sheets, rules and fights together as a `Game`."""

from veneer_macros import limits
from veneer_macros.engine.command import Command
from veneer_macros.engine.context import Context
from veneer_macros.engine.game import Combat, Game, Rounds
from veneer_macros.errors import Refusal
from veneer_macros.model.entities import Character
from veneer_macros.parser.args import Args
from veneer_macros.parser.calls import parse_tokens
from veneer_macros.parser.diagnostics import SourceError, errors_at
from veneer_macros.parser.macro_tree import GameBlock, MacroFile, Rule
from veneer_macros.parser.vocabulary import closest
from veneer_macros.play import field_phrases
from veneer_macros.replies import code, quote
from veneer_macros.rulesets import check
from veneer_macros.rulesets.rules import Runner
from veneer_macros.rulesets.sheet import Sheet
from veneer_macros.rulesets.stats import Stats


def build_game(file: MacroFile) -> Game[Context]:
    """The game that a file declares. Its first mistake is raised as a `SourceError`."""
    block = file.game_block
    assert block is not None
    sheet, rules = Sheet(block), _by_name(block)
    options = {each.name for each in rules["check"].definition.parameters} if "check" in rules else set()
    stats = Stats(sheet, options)
    _require_sound_sample(block, stats)
    helpers = {name: rule.definition for name, rule in rules.items() if rule.kind == "macro"}
    runners = {}
    for name, rule in rules.items():
        with errors_at(rule.definition.at):
            runners[name] = Runner(rule, helpers, stats)
    initiative, new_round = runners.get("initiative"), runners.get("round")
    overview, details = sheet.topics()
    return Game(
        key=block.key,
        title=block.title,
        other_names=tuple(block.other_names),
        sample_sheet=block.sample or "Asha",
        fields=sheet.fields,
        open_list=sheet.open is not None,
        unset_stat=sheet.unset,
        read_field=stats.read_field,
        validate=lambda _ctx, _before, after: limits.FIELDS.check(len(sheet.open_stats(after.sheet))),
        current_sheet=sheet.current,
        facts=sheet.facts,
        counters=sheet.new_counters,
        sheet_work=sheet.work,
        counter_keys=frozenset(sheet.counter_keys),
        describe=sheet.describe,
        check=runners["check"].run if "check" in runners else _no_check,
        meets=lambda _settings, total, dc: total >= dc,
        rules=block.topics | {"sheets": block.topics.get("sheets", overview)},
        details=details,
        combat=Combat(is_down=sheet.is_down),
        rounds=Rounds(
            initiative.run_unasked if initiative else None,
            bool(initiative and rules["initiative"].each_round),
            new_round.run_unasked if new_round else None,
        ),
        keywords=options,
        commands=tuple(
            _command(rule, runners[name]) for name, rule in rules.items() if rule.kind in ("command", "action")
        ),
    )


def _by_name(block: GameBlock) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for rule in block.rules:
        definition = rule.definition
        if definition.name in rules or (definition.name in ("check", "initiative", "round")) != (
            definition.name == rule.kind != "macro"
        ):
            raise SourceError(definition.at, code(definition.name), " is taken in this game. Rename or remove it.")
        if rule.kind == "check" and any(each.default is None for each in definition.parameters):
            raise SourceError(definition.at, "Each option of a check needs a default: ", code("(hard = no, bonus = 0)"))
        if rule.kind in ("initiative", "round") and definition.parameters:
            raise SourceError(definition.at, f"Nobody types {rule.kind}, so it takes no arguments.")
        for read in definition.facts:
            if read.variable.name == "check" and (fact := read.variable.fact) not in check.FACTS:
                close = closest(fact, check.FACTS)
                hint = f"Did you mean {close[0]}?" if close else f"It has: {', '.join(check.FACTS)}."
                raise SourceError(read.at, code("$check"), " has no ", quote(fact), f". {hint}")
        rules[definition.name] = rule
    return rules


def _require_sound_sample(block: GameBlock, stats: Stats) -> None:
    with errors_at(block.sample_at):
        args = Args.of(parse_tokens(block.sample.partition(",")[2]))
        field_phrases.read_percents(args)
        while args.more():
            stats.read_field(args, Character("", block.key, "", None)).read(args)


def _command(rule: Rule, runner: Runner) -> Command[Context]:
    definition = rule.definition
    summary = definition.comment or "A command of this game."
    return Command(definition.name, runner.usage, summary, tuple(definition.examples), runner.run, rolls=True)


def _no_check(_ctx: Context, _args: Args) -> None:
    raise Refusal("This game has no check. Its own commands come last in the help.", example="help all")
