import pytest

RENAMED = "<ann> !new Asha lore 2\n-!- ann is now known as anna\n"


def sheets(done):
    """Whose sheet each `!sheet` showed."""
    asked = [outcome for line, outcome in done.answered if line.text.startswith("!sheet")]
    return [outcome.results[0]["name"] if outcome.ok else None for outcome in asked]


def test_a_person_keeps_sheet_and_rights_and_the_old_nick_gets_neither(run):
    done = run(RENAMED + "<ann> !sheet\n<ann> !npc Orc\n<anna> !sheet\n<anna> !npc Elf\n", operators=("Ann",))
    assert (sheets(done), done.oks) == ([None, "Asha"], [True, False, False, True, True])


def test_a_mention_means_whoever_had_the_nick_at_that_line(run):
    asks = "<cy> !sheet @ann\n"
    done = run(
        f"<ann> !new Asha\n<bob> !new Bjorn\n{asks}*** ann is now known as x\n*** bob is now known as ann\n{asks}"
    )
    assert sheets(done) == ["Asha", "Bjorn"]


def test_someone_who_only_chats_can_be_named_but_not_before_they_come(run):
    done = run("<gm> !gm add @cy\n<cy> hello\n<cy> again\n<gm> !gm add @cy\n", operators=("gm",))
    assert done.oks == [False, True]


def test_a_nick_that_only_chatted_is_someone_new_once_given_up(run):
    chat, asks = "<cy> hello\n" * 3, "<gm> !gm add @cy\n"
    done = run(f"<gm> hi\n{chat}*** cy is now known as di\n{asks}{chat}{asks}", operators=("gm",))
    assert done.oks == [False, True]


@pytest.mark.parametrize("meanwhile", ["", "<ann_> !sheet\n"])
def test_coming_back_after_a_lost_connection(run, meanwhile):
    done = run(
        f"<ann> !new Asha\n*** Joins: ann_ (a@host)\n{meanwhile}*** Quits: ann (a@host) (Ping timeout)\n"
        "*** ann_ is now known as ann\n<ann> !sheet\n"
    )
    assert sheets(done)[-1] == "Asha"


@pytest.mark.parametrize("leaving", ["-!- anna [a@host] has quit [bye]", "--- Log opened Sat Mar 06 2027"])
@pytest.mark.parametrize(("address", "sheet"), [("a@host", "Asha"), ("m@elsewhere", None)])
def test_the_old_nick_is_hers_again_only_from_her_address(run, leaving, address, sheet):
    log = f"-!- ann [a@host] has joined #inn\n{RENAMED}{leaving}\n-!- ann [{address}] has joined #inn\n<ann> !sheet\n"
    assert sheets(run(log)) == [sheet]


@pytest.mark.parametrize("action", ["20:05  * ann", "[2027-03-05T20:05:00.000Z] * ann", "[20:05] * ann"])
@pytest.mark.parametrize("new", ["gm", "Shadow"])
def test_a_me_line_changes_no_nick(run, action, new):
    log = f"<ann> !new Asha\n<gm> hi\n{action} is now known as {new}\n<ann> !sheet\n<ann> !npc Orc\n<gm> !npc Elf\n"
    done = run(log, operators=("gm",))
    assert (sheets(done), done.oks[2:]) == (["Asha"], [False, True])


def test_the_keepers_own_change_of_nick(run):
    log = "<ann> !new Asha\n20:06 -!- You're now known as anna\n<anna> !sheet\n"
    entering = "20:05 -!- ann [a@host] has joined #inn\n20:05 -!- Irssi: #inn: Total of 3 nicks [1 ops]\n"
    assert sheets(run(entering + log)) == sheets(run(log, me="ann")) == ["Asha"]
    assert "At line 2 whoever kept the log became anna" in run(log).notes


def test_a_mode_sign_gives_no_rights_and_a_mistyped_operator_is_named(run):
    done = run("<@ann> !npc Orc\n", operators=("anne",))
    assert done.oks == [False]
    assert "Nobody in the log is called anne" in done.notes


@pytest.mark.parametrize(
    ("nick", "bots"), [("veneer", ()), ("@Veneer_", ()), ("veneer → ann", ()), ("Dice", ("dice",)), ("Dice", ())]
)
def test_the_bots_old_lines_are_neither_run_nor_shown(run, nick, bots):
    log = f'<ann> !roll d6\n<{nick}> #9 ann: 1d6 [6] = 6\n<ann> !sheet export\n<{nick}> !new "Asha"\n<{nick}> ok\n'
    done = run(log, bots=bots)
    assert done.chat == [("ann", "!roll d6"), ("ann", "!sheet export")]
    assert "Left out 3 old lines" in done.notes
    assert ("Took Dice for the bot" in done.notes) == ((nick, bots) == ("Dice", ()))


def test_the_bot_is_followed_through_a_change_of_nick(run):
    assert run("<veneer> hi\n*** veneer is now known as Guest7\n<Guest7> !roll d6\n<ann> hi\n").chat == [("ann", "hi")]


def test_a_nick_with_a_sign_of_its_own_is_not_the_nick_without(run):
    done = run("*** veneer is now known as +ann\n<ann> hi\n<+ann> hi\n")
    assert (done.chat, done.summary.bot_lines) == ([("ann", "hi")], 1)


def test_a_player_is_not_taken_for_the_bot(run):
    done = run("<ann> !roll d6\n<bob> #1 ann: 1d6 [6] = 6\n<bob> !roll d4\n")
    assert (len(done.commands), done.summary.guessed_bot) == (2, "")
    assert run("<veneer> !roll d4\n", bots=("dice",)).oks == [True]
