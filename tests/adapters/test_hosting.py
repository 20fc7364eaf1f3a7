"""The bot as it is hosted: several processes, a store that fails, backups, and a newcomer's first steps."""

import json
import os
import re
import resource
import signal
import sqlite3
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.playing import dump
from tests.servers import irc_play
from tests.servers.bot import LIMIT_LIFTED
from tests.servers.postgres import PASSWORD
from tests.servers.waiting import eventually, free_port
from veneer_adapters.config import load_config

STANDING_BY = "Waiting as its standby"  # the one word would also match a test's name, in the logged path of its store


def config(server, name="net", nick="veneer", channel="#tavern", more=""):
    return irc_play.config(server.url, f'nick = "{nick}"', [channel], name=name) + LIMIT_LIFTED + more


def default_config(server, more=""):
    return config(server, more=more).replace(LIMIT_LIFTED, "")


def ask(player, text, channel="#tavern", nick="veneer"):
    player.say(channel, text)
    return player.answer(nick)[1]


def numbers(player, count, nick="veneer"):
    return [int(re.match(r"#(\d+) ", player.answer(nick)[1])[1]) for _ in range(count)]


def fetch(port, path):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}") as got:
            return got.status, got.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def test_two_processes_make_2000_changes_to_one_linked_game_and_lose_none(inspircd, bot, postgres):
    database = postgres.new_database()
    ann, bob = inspircd.client("ann").register().join("#east"), inspircd.client("bob").register().join("#west")
    bot(config(inspircd, "one", "east", "#east"), database=database)
    bot(config(inspircd, "two", "west", "#west"), database=database)
    ann.await_join("east")
    bob.await_join("west")
    for line in ("!npc Wall", "!counter Wall hp 5000", "!link room"):
        said = ask(ann, line, "#east", "east")
    code = re.search(r"!link room \w+", said + ann.answer("east")[1])[0]
    assert "linked" in ask(bob, code, "#west", "west")
    assert "linked" in ann.answer("east")[1]
    for _ in range(10):
        ann.send(*["PRIVMSG #east :!adjust Wall hp -1"] * 100)
        bob.send(*["PRIVMSG #west :!adjust Wall hp -2"] * 100)
    assert numbers(ann, 2000, "east") == numbers(bob, 2000, "west") == list(range(3, 2003))
    assert "hp 2000/5000" in ask(ann, "!sheet Wall", "#east", "east")


def test_a_standby_keeps_off_the_network_and_then_takes_over(inspircd, bot, database):
    ann, port = inspircd.client("ann").register().join("#tavern"), free_port()
    first = bot(config(inspircd), database=database)
    ann.await_join("veneer")
    second = bot(config(inspircd, more=f"[monitoring]\nport = {port}"), database=database)
    eventually(lambda: STANDING_BY in second.log())
    assert json.loads(fetch(port, "/health")[1]) == {"ok": True, "store": "up", "networks": {"net": "standby"}}
    assert ask(ann, "!new Asha lore 3").startswith("#1 ")
    assert sum(line.command == "JOIN" and line.nick != "ann" for line in ann.heard) == 1
    first.kill()
    ann.await_join("veneer")
    ann.say("#tavern", "!check lore")
    ann.expect("PRIVMSG", where=lambda line: "#2" in line.params[1] and "Asha" in line.params[1])
    metrics = fetch(port, "/metrics")[1]
    assert 'veneer_messages_total{network="net",result="ok"} 1.0' in metrics
    assert 'veneer_network_state{network="net",state="connected"} 1.0' in metrics


def test_a_process_whose_lease_was_taken_leaves_and_stands_by(inspircd, bot, postgres):
    database, ann = postgres.new_database(), inspircd.client("ann").join("#tavern")
    first = bot(config(inspircd), database=database)
    ann.await_join("veneer")
    second = bot(config(inspircd, nick="second"), database=database)
    eventually(lambda: STANDING_BY in second.log())
    first.process.send_signal(signal.SIGSTOP)  # the server ends its silent connection
    ann.await_join("second")
    assert ask(ann, "!roll d6", nick="second").startswith("#1 ")
    first.process.send_signal(signal.SIGCONT)
    ann.expect("QUIT", where=lambda line: line.nick == "veneer")
    eventually(lambda: STANDING_BY in first.log())
    assert ask(ann, "!roll d6", nick="second").startswith("#2 ")


def test_a_database_restart_leaves_the_network_with_its_holder_and_loses_nothing(inspircd, bot, postgres):
    database, ann = postgres.new_database(), inspircd.client("ann").join("#tavern")
    first = bot(config(inspircd), database=database)
    ann.await_join("veneer")
    second = bot(config(inspircd, nick="second"), database=database)
    eventually(lambda: STANDING_BY in second.log())
    first.process.send_signal(signal.SIGSTOP)  # so that the standby is surely the first to come back
    name = database.rpartition("/")[2]
    postgres.run(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
    ann.send(*["PRIVMSG #tavern :!roll d6"] * 3)
    eventually(lambda: postgres.run(f"SELECT 1 FROM pg_stat_activity WHERE datname = '{name}' AND query = 'COMMIT'"))
    first.process.send_signal(signal.SIGCONT)
    ann.expect("PRIVMSG", where=lambda line: "#3" in line.params[1])
    assert "taking over" not in second.log()


@pytest.fixture(params=["locked", "full", "lost"])
def failing(request, tmp_path):
    """A store's address, and what breaks and mends it under a running bot."""
    if request.param == "lost":
        postgres = request.getfixturevalue("postgres")
        name = (database := postgres.new_database()).rpartition("/")[2]

        def lose(_running):
            postgres.run(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            postgres.run(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")

        yield database, lose, lambda _: postgres.run(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    elif request.param == "full":

        def limit(size):
            return lambda running: resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (size, -1))

        yield "veneer.db", limit(4096), limit(-1)
    else:
        with closing(sqlite3.connect(path := tmp_path / "locked.db", isolation_level=None, timeout=30)) as other:
            yield path, lambda _: other.execute("BEGIN IMMEDIATE"), lambda _: other.execute("ROLLBACK")


def test_a_failing_store_is_told_once_and_the_bot_catches_up(inspircd, bot, failing):
    (database, fail, mend), port = failing, free_port()
    ann = inspircd.client("ann").join("#tavern")
    running = bot(config(inspircd, more=f"[monitoring]\nport = {port}"), database=database)
    ann.await_join("veneer")
    assert ask(ann, "!roll d6 # whispered").startswith("#1 ")
    fail(running)
    assert "cannot reach my records" in ask(ann, "!roll d6")
    ann.say("#tavern", "!roll d6")
    assert fetch(port, "/health")[0] == 503
    mend(running)
    assert numbers(ann, 2) == [2, 3]
    eventually(lambda: fetch(port, "/health")[0] == 200)
    assert running.stop() == 0
    assert "Cannot use the store" in running.log()
    assert not re.search(f"whispered|{PASSWORD}|Traceback", running.log())


@pytest.mark.parametrize("failing", ["full"], indirect=True)
def test_six_commands_on_a_full_disk_are_all_answered_under_the_default_limit(inspircd, bot, failing):
    (database, fail, mend), ann = failing, inspircd.client("ann").join("#tavern")
    running = bot(default_config(inspircd), database=database)
    ann.await_join("veneer")
    fail(running)
    ann.send(*["PRIVMSG #tavern :!roll d6"] * 6)
    assert "cannot reach" in ann.answer("veneer")[1]
    time.sleep(8)  # the outage's length: each retry once counted against the limit
    mend(running)
    assert numbers(ann, 6) == [1, 2, 3, 4, 5, 6]


def test_a_stop_in_an_outage_keeps_the_commands_for_the_next_start(inspircd, bot, failing):
    (database, fail, mend), ann = failing, inspircd.client("ann").join("#tavern")
    running = bot(default_config(inspircd), database=database)
    ann.await_join("veneer")
    assert ask(ann, "!roll d6").startswith("#1 ")
    fail(running)
    ann.send(*["PRIVMSG #tavern :!roll d6"] * 6)
    assert "cannot reach" in ann.answer("veneer")[1]
    assert running.stop() == 0
    (spooled,) = running.folder.parent.rglob("*-waiting-*")
    kept = spooled.read_bytes()
    if database != "veneer.db":  # a limit on the size of files ends with its process
        mend(running)
    running.start()
    ann.await_join("veneer")
    assert [each for each in numbers_through(ann, 7) if each > 1] == [2, 3, 4, 5, 6, 7]
    eventually(lambda: not spooled.exists())
    assert running.stop() == 0
    spooled.write_bytes(kept)  # as a crash before its deletion would leave it
    running.start()
    eventually(lambda: not spooled.exists())
    assert len(dump(str(database if "/" in str(database) else running.folder / database))["journal"]) == 7


@pytest.mark.parametrize("failing", ["lost"], indirect=True)
def test_a_stop_in_an_outage_keeps_commands_that_join_a_stored_queue(ngircd, bot, failing):
    (database, fail, mend), ann = failing, ngircd.client("ann").join("#tavern")
    running = bot(irc_play.config(ngircd.url, pace=1) + LIMIT_LIFTED, database=database)
    ann.await_join("veneer")
    ann.send(*[f"PRIVMSG #tavern :!roll d6 # n{number}n" for number in range(12)])
    irc_play.hear(ann, "n4n")
    fail(running)
    ann.send(*[f"PRIVMSG #tavern :!roll d6 # n{number}n" for number in range(12, 15)])
    eventually(lambda: "Cannot use the store" in running.log())
    assert running.stop() == 0
    mend(running)
    running.start()
    irc_play.hear(ann, "n14n")
    assert {*map(int, re.findall(r"n(\d+)n", irc_play.all_replies(ann, "#tavern")))} == {*range(15)}


def numbers_through(player, last):
    found = numbers(player, 1)
    while found[-1] < last:
        found += numbers(player, 1)
    return found


@pytest.mark.parametrize("failing", ["full"], indirect=True)
@pytest.mark.parametrize("mended", [True, False])
def test_a_stop_with_no_room_on_the_disk_runs_all_that_waited_or_tells_the_rooms(inspircd, bot, failing, mended):
    (database, _, mend), ann = failing, inspircd.client("ann").join("#tavern")
    running = bot(default_config(inspircd), database=database)
    ann.await_join("veneer")
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (0, -1))
    assert "cannot reach" in ask(ann, "!roll d6")
    assert "cannot reach" in ask(ann, "!roll d6", "veneer")
    if mended:
        mend(running)
    assert running.stop() == 0
    assert len(dump(str(running.folder / database))["journal"]) == 2 * mended
    if not mended:
        assert all("cannot keep the commands" in ann.answer("veneer")[1] for _ in range(2))


def test_a_frozen_backend_is_told_and_does_not_keep_the_bot_from_stopping(inspircd, bot, postgres):
    database, port, ann = postgres.new_database(), free_port(), inspircd.client("ann").join("#tavern")
    running = bot(default_config(inspircd, f"[monitoring]\nport = {port}"), database=database)
    ann.await_join("veneer")
    ((backend,),) = postgres.run(f"SELECT pid FROM pg_stat_activity WHERE datname = '{database.rpartition('/')[2]}'")
    os.kill(backend, signal.SIGSTOP)
    try:
        assert "cannot reach" in ask(ann, "!roll d6")
        assert (fetch(port, "/health")[0], "does not answer" in running.log()) == (503, True)
        assert running.stop() == 0
    finally:
        os.kill(backend, signal.SIGCONT)
    running.start()
    assert numbers(ann, 1) == [1]


@pytest.mark.parametrize("failing", ["lost"], indirect=True)
def test_a_long_outage_logs_a_few_lines(inspircd, bot, failing):
    (database, fail, mend), ann = failing, inspircd.client("ann").join("#tavern")
    running = bot(default_config(inspircd), database=database)
    ann.await_join("veneer")
    before = len(running.log().splitlines())
    fail(running)
    assert "cannot reach" in ask(ann, "!roll d6")
    ann.expect("QUIT")
    mend(running)
    assert numbers(ann, 1) == [1]
    assert len(running.log().splitlines()) - before < 15


def test_damage_refuses_only_what_reads_it_and_shows_to_the_operator(inspircd, bot, veneer, tmp_path):
    ann, port = inspircd.client("ann").join("#tavern"), free_port()
    running = bot(default_config(inspircd, f"[monitoring]\nport = {port}"))
    ann.await_join("veneer")
    assert ask(ann, "!roll d6").startswith("#1 ")
    with closing(sqlite3.connect(running.folder / "veneer.db", isolation_level=None)) as other:
        other.execute("UPDATE journal SET body = 'junk'")
    assert "damaged" in ask(ann, "!luck")
    assert ask(ann, "!roll d6").startswith("#2 ")
    status, report = fetch(port, "/health")
    assert (status, json.loads(report)["store"]) == (503, "damaged")
    assert "veneer_store_damaged 1.0" in fetch(port, "/metrics")[1]
    assert "FIX  Store" in veneer("doctor", "--config", running.folder / "veneer.toml").stdout


def test_a_player_who_is_erased_while_the_bot_runs_stays_erased(inspircd, bot, veneer, database):
    ann, bob = inspircd.client("annabel").join("#tavern"), inspircd.client("bob").join("#tavern")
    running = bot(default_config(inspircd), database=database)
    bob.await_join("veneer")
    ann.say("#tavern", "!new Asha")
    bob.expect("PRIVMSG", where=lambda line: line.nick == "veneer")
    ann.quit()
    erased = veneer("erase", "annabel", "--yes", "--config", running.folder / "veneer.toml")
    assert erased.returncode == 0, erased.stderr
    bob.await_join("veneer")
    bob.say("#tavern", "!new Asha")  # a name that is free again; and a new guest has the notes written
    bob.expect("PRIVMSG", where=lambda line: line.nick == "veneer" and "#3" in line.params[1])
    assert running.stop() == 0
    assert "annabel" not in repr(dump(database))


def test_a_backup_taken_under_load_restores_whole(inspircd, bot, veneer, database, tmp_path):
    ann = inspircd.client("ann").register().join("#tavern")
    running = bot(config(inspircd), database=database)
    ann.await_join("veneer")
    ask(ann, "!new Asha")
    ask(ann, "!counter hp 1000000")

    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(veneer, "backup", "saved.zip", "--config", running.folder / "veneer.toml")
        while not saving.done():
            ann.send(*["PRIVMSG #tavern :!adjust hp -1"] * 20)
            numbers(ann, 20)
    assert saving.result().returncode == 0, saving.result().stderr
    assert "A bot is running" in veneer("restore", "saved.zip", "--db", database, "--replace").stderr
    assert running.stop() == 0
    ann.expect("QUIT")

    assert veneer("restore", "saved.zip", "--db", "restored.db").returncode == 0
    saved = {row[1]: row for row in dump(str(tmp_path / "restored.db"))["journal"]}
    assert len(saved) > 2
    assert saved == {row[1]: row for row in dump(database)["journal"] if row[1] <= len(saved)}
    bot(config(inspircd), database=tmp_path / "restored.db")
    ann.await_join("veneer")
    assert f"hp {1000002 - len(saved)}/1000000" in ask(ann, "!sheet")


def test_from_init_through_doctor_to_an_answered_roll(inspircd, bot, veneer, tmp_path):
    inspircd.client("dicer").register().quit()
    answers = ["http://wrong", inspircd.url, "tavern, #yard", "9lives", "dicer", "dicer", "dicer-password", ""]
    made = veneer("init", typed="\n".join(answers) + "\n")
    assert (made.returncode, "needs ircs://" in made.stdout, "not an IRC nick" in made.stdout) == (0, True, True)
    assert "dicer-password" not in (tmp_path / "veneer.toml").read_text()
    assert (tmp_path / "veneer-irc.password").stat().st_mode & 0o077 == 0
    assert "already exists" in veneer("init").stderr
    assert (examined := veneer("doctor")).returncode == 0, examined.stdout

    ann, written = inspircd.client("ann").join("#yard"), (tmp_path / "veneer.toml").read_text()
    bot(written.replace("database =", "#").replace("veneer-irc", f"{tmp_path}/veneer-irc"))
    ann.await_join("dicer")
    assert ask(ann, "!roll 2d6", "#yard", "dicer").startswith("#1 ann: 2d6")

    (tmp_path / "veneer-irc.password").write_text("wrong")
    (tmp_path / "house.macros").write_text("macro a { rol d6 }")
    broken = written.replace('# macros = ["my-macros', 'macros = ["house.macros').replace("///veneer", "///no/veneer")
    (tmp_path / "veneer.toml").write_text(broken)
    examined = veneer("doctor")
    assert (examined.returncode, examined.stdout.count("FIX "), "wrong" in examined.stderr) == (1, 3, False)


def test_init_for_matrix_writes_a_config_that_loads_and_nothing_if_it_is_cut_short(veneer, tmp_path):
    answers = "\n@veneer:example.org\n\nann\n@ann:example.org\n\n"
    assert (veneer("init", typed=answers[:25]).returncode, list(tmp_path.glob("veneer*"))) == (2, [])
    assert veneer("init", typed=answers).returncode == 0
    (account,) = load_config(tmp_path / "veneer.toml").matrix
    assert (account.homeserver, account.password_env, account.invites_from) == (
        "",
        "VENEER_MATRIX_PASSWORD",
        ("@ann:example.org",),
    )
