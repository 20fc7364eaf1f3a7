"""The whole product on real IRC servers."""


def config(url, extra=""):
    return f'[[irc]]\nname = "net"\nurl = "{url}"\nchannels = ["#tavern"]\nlines_per_second = 0\n{extra}'


def ask(client, command, mark):
    """The answer to a command. It is told by a mark in it, since a crash may repeat earlier lines."""
    client.say("#tavern", command)
    while mark not in (text := client.answer("veneer")[1]):
        pass
    return text


def test_two_players_get_the_headline_check_and_again_after_a_crash(irc_server, bot):
    ann, bob = (irc_server.client(nick).join("#tavern") for nick in ("ann", "Bob"))
    running = bot(config(irc_server.tls_url, f'ca_file = "{irc_server.certificate}"'))
    ann.await_join("veneer")
    ask(ann, "!new Asha personality 3, persuade 2", "Asha")
    ask(bob, "!new Bjorn awareness 2, insight 2", "Bjorn")
    before = ask(ann, "!check persuade vs insight @Bob # before", "before")
    running.kill()
    ann.expect("QUIT")
    running.start()
    ann.await_join("veneer")
    after = ask(ann, "!check persuade vs insight @Bob # after", "after")
    for line in (before, after):
        assert line.startswith("#")
        assert "Asha" in line
        assert "+5" in line
        assert "Bjorn's passive Insight 14" in line
    assert running.stop() == 0
    assert "Traceback" not in running.log()


def test_only_an_operator_changes_the_prefix(irc_server, bot):
    ann, bob = (irc_server.client(nick).join("#tavern") for nick in ("ann", "bob"))
    bot(config(irc_server.url))
    bob.await_join("veneer")
    bob.say("#tavern", "!config prefix ?")
    ask(bob, "!roll d6 # unchanged", "unchanged")
    ann.say("#tavern", "!config prefix ?")
    assert ask(ann, "?roll d6 # changed now", "changed now").startswith("#")


def test_a_private_chat_is_answered_in_private(ngircd, bot):
    ann = ngircd.client("ann").join("#tavern")
    bot(config(ngircd.url))
    ann.await_join("veneer")
    ann.say("veneer", "!roll d6")
    assert ann.answer("veneer")[0] == "ann"


def test_an_untrusted_certificate_stops_the_bot_with_one_line(irc_server, bot):
    running = bot(config(irc_server.tls_url))
    assert running.wait() == 2
    assert "not trusted" in running.log()
    assert "Traceback" not in running.log()
