"""Logging in, joining, sending and coming back, on real servers."""

import hashlib
import socket
import ssl

import pytest

from tests.servers.waiting import eventually
from veneer_adapters.irc import visit
from veneer_macros.errors import SetupError
from veneer_macros.replies import quote, total

LOGIN = {"account": "keeper", "password_env": "TEST_IRC_PASSWORD"}


def account_of_bot(ann):
    ann.send("WHOIS veneer")
    return ann.expect("330", "318").params[2]


def test_tls_with_a_trusted_certificate(irc_server, table):
    ann, running = table(irc_server, irc_server.tls_url, ca_file=irc_server.certificate)
    running.post("hello")
    assert ann.answer("veneer") == ("#tavern", "hello")


def test_tls_is_refused_for_an_untrusted_certificate_or_the_wrong_name(ngircd, adapter):
    wrong_name = adapter(f"ircs://localhost:{ngircd.tls_port}", ca_file=ngircd.certificate)
    for running in (adapter(ngircd.tls_url), wrong_name):
        assert isinstance(running.failure(), SetupError)
        assert "not trusted" in str(running.failure())


def test_login_by_password(inspircd, table, adapter, monkeypatch):
    inspircd.client("keeper").register()
    monkeypatch.setenv("TEST_IRC_PASSWORD", "keeper-password")
    ann, _ = table(inspircd, **LOGIN)
    assert account_of_bot(ann) == "keeper"
    monkeypatch.setenv("TEST_IRC_PASSWORD", "wrong" * 100)
    assert "refused the login" in str(adapter(inspircd.url, **LOGIN).failure())


def test_login_by_certificate(inspircd, table, tmp_path):
    certificate = inspircd.certificate.read_text()
    (tmp_path / "bot.pem").write_text(certificate + (inspircd.folder / "server.key").read_text())
    keeper = inspircd.client("keeper").register()
    keeper.say("NickServ", f"CERT ADD {hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate)).hexdigest()}")
    keeper.expect("NOTICE", where=lambda line: "fingerprint" in line.params[-1])
    ann, _ = table(inspircd, inspircd.tls_url, ca_file=inspircd.certificate, certificate_file=tmp_path / "bot.pem")
    assert account_of_bot(ann) == "keeper"


def test_a_configured_login_is_never_done_without(ngircd, adapter, monkeypatch):
    monkeypatch.setenv("TEST_IRC_PASSWORD", "keeper-password")
    assert "offers no SASL" in str(adapter(ngircd.url, **LOGIN).failure())


def test_a_taken_nick_is_got_back_when_free(ngircd, table, monkeypatch):
    monkeypatch.setattr(visit, "ROUND_SECONDS", 2)
    squatter = ngircd.client("veneer")
    ann, _ = table(ngircd)
    squatter.quit()
    line = ann.expect("NICK")
    assert (line.nick, line.params) == ("veneer_", ["veneer"])


def test_allowed_invitations_last_until_a_kick(inspircd, adapter):
    ann = inspircd.client("ann").register().join("#tavern").join("#inn")
    running = adapter(inspircd.url, invites_from=["ann", "bob"])
    ann.await_join("veneer")
    no_account = inspircd.client("bob").join("#lair")
    no_account.send("INVITE veneer #lair")
    no_account.sync()
    ann.send("INVITE veneer #inn")
    assert ann.expect("JOIN").params == ["#inn"]
    eventually(lambda: running.notes.get(("net", "invited")) == '["#inn"]')
    running.stop()
    ann.expect("QUIT")
    running.start()
    assert {ann.expect("JOIN").params[0] for _ in range(2)} == {"#tavern", "#inn"}
    ann.send("KICK #inn veneer")
    eventually(lambda: running.notes["net", "invited"] == "[]")


def test_long_replies_arrive_whole(irc_server, table):
    ann, running = table(irc_server)
    running.post("#1 ", quote("𝔡" * 300, most=300), "\rPART #tavern end")
    lines = [ann.answer("veneer")[1]]
    while not lines[-1].endswith("PART #tavern end"):
        lines.append(ann.answer("veneer")[1])
    assert "".join(lines).count("𝔡") == 300


def test_a_reply_names_the_message_that_it_answers(inspircd, table):
    ann, running = table(inspircd)
    ann.send("CAP REQ message-tags", "PRIVMSG #tavern :!roll")
    message = running.message()
    running.post("6", context=message.context)
    assert ann.expect("PRIVMSG").tags["+draft/reply"] == message.id


def test_a_channel_that_bans_formatting_gets_plain_text(inspircd, table):
    ann, running = table(inspircd)
    ann.send("MODE #tavern +c")
    ann.sync()
    running.post("= ", total(7))
    assert ann.expect("PRIVMSG").params == ["#tavern", "= 7"]


def test_a_reply_to_a_moderated_channel_waits_for_a_voice(irc_server, table, caplog):
    ann, running = table(irc_server)
    ann.send("MODE #tavern +m")
    ann.sync()
    running.post("kept")
    eventually(lambda: caplog.text.count("cannot speak in #tavern") == 2)
    assert running.finished == []
    ann.send("MODE #tavern +v veneer")
    assert ann.answer("veneer") == ("#tavern", "kept")


def test_default_pacing_survives_a_strict_server_and_is_fair_to_rooms(inspircd, table):
    url = f"irc://127.0.0.1:{inspircd.strict_port}"
    ann, running = table(inspircd, url, channels=["#tavern", "#inn"], lines_per_second=1)
    ann.join("#inn")
    for number in range(100):
        running.post(str(number))
    running.post("other", room="#inn")
    heard = [ann.expect("PRIVMSG", "QUIT").params[-1] for _ in range(13)]
    assert "other" in heard[:5]
    assert [text for text in heard if text != "other"] == [str(number) for number in range(12)]
    assert running.finished


def test_listing_many_channels_waits_for_the_one_in_use(ngircd, adapter):
    channels = [f"#room{number}" for number in range(120)]  # two minutes of WHO at this pace
    ann = ngircd.client("ann").join(channels[-1])
    running = adapter(ngircd.url, channels=channels, lines_per_second=1)
    ann.await_join("veneer")
    ann.say(channels[-1], "!roll")
    running.post("6", room=running.message().room)
    assert ann.answer("veneer") == (channels[-1], "6")


def test_letters_outlast_a_server_restart(ngircd, table):
    _, running = table(ngircd)
    ngircd.stop()
    letter = running.post("kept")
    ngircd.start()
    eventually(lambda: letter in running.finished)
    ngircd.client("ann").join("#tavern").say("#tavern", "!back")
    assert running.message().text == "!back"


@pytest.fixture
def scripted():
    """A server for faults that real ones do not produce. Each call accepts a connection and welcomes it to #tavern."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        streams = []

        def accept(*lines):
            with listener.accept()[0] as connection:
                connection.settimeout(60)
                streams.append(stream := connection.makefile("rwb"))
            welcome = [":s 001 veneer :Hi", ":s 376 veneer :End", ":veneer!v@h JOIN #tavern", ":s 315 veneer #tavern :"]
            stream.write("".join(f"{line}\r\n" for line in [*welcome, *lines]).encode())
            stream.flush()
            return stream

        yield f"irc://127.0.0.1:{listener.getsockname()[1]}", accept
        for stream in streams:
            stream.close()


def test_malformed_lines_are_skipped(scripted, adapter):
    url, accept = scripted
    running = adapter(url)
    accept(" ", ":a!b@c QUIT", ":a!b@c PRIVMSG #tavern", "PRIVMSG", "@", ":s 353", ":a!b@c PRIVMSG #tavern :!alive")
    assert running.message().text == "!alive"


def test_a_silent_server_is_left_and_what_it_never_confirmed_is_sent_again(scripted, adapter, monkeypatch):
    monkeypatch.setattr(visit, "ROUND_SECONDS", 1.5)
    url, accept = scripted
    running = adapter(url)
    running.post("kept")
    assert b"PRIVMSG #tavern :kept\r\n" in list(accept())
    assert running.finished == []
    assert b"PRIVMSG #tavern :kept\r\n" in accept()
