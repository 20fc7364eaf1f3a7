"""Follows each sent line until the server has taken or refused it, and puts what must go again back in its queue.

A server handles a client's lines in order, so a PONG proves that it took every line before the PING, except those that
it refused meanwhile.
"""

from collections.abc import Callable, Collection, Iterable

from veneer_adapters.irc.queues import Answer, SentLine, TargetQueue
from veneer_adapters.irc.refusals import SendRefusal, refused_lines, reworded, split
from veneer_adapters.irc.rendering import unformatted

Block = tuple[str, SendRefusal]
"""A target, and its refusal of a line that no rewording would get through."""


class Confirmations:
    def __init__(
        self, on_settled: Callable[[Iterable[Answer]], None], on_refused: Callable[[TargetQueue, Block | None], None]
    ) -> None:
        self._on_settled = on_settled  # takes answers that may have arrived whole by now
        self._on_refused = on_refused  # takes a queue whose refused lines are back in it
        self._sent: list[SentLine] = []
        self._awaiting_pong: list[SentLine] = []

    def add(self, queue: TargetQueue, answer: Answer, line: str) -> None:
        self._sent.append(SentLine(queue, answer, line))
        answer.unconfirmed += 1

    def waiting_queues(self) -> set[TargetQueue]:
        """The queues with a line that the server has yet to take or refuse."""
        return {each.queue for each in self._sent + self._awaiting_pong}

    def on_ping(self) -> None:
        self._awaiting_pong += self._sent
        self._sent = []

    def refused(self, is_target: Callable[[str], bool], refusal: SendRefusal) -> None:
        """Note a refusal of some line before the next PONG. Which one is worked out then, unless all are refused."""
        window = self._awaiting_pong or self._sent
        if lines := [each for each in window if is_target(each.answer.target)]:
            queue = lines[0].queue
            queue.refusals.append(refusal)
            if len(queue.refusals) == len(lines):
                window[:] = [each for each in window if each not in lines]
                self._settle(lines)

    def on_pong(self) -> None:
        answered, self._awaiting_pong = self._awaiting_pong, []
        self._settle(answered)

    def _settle(self, answered: list[SentLine]) -> None:
        """Deal with lines that the server has either taken or refused."""
        troubled = dict.fromkeys(each.queue for each in answered if each.queue.refusals or each.queue.refused)
        for queue in troubled:
            self._blame(queue, [each for each in answered if each.queue is queue])
        for each in answered:
            each.answer.unconfirmed -= 1
            each.queue.was_blocked &= each.queue in troubled
        self._on_settled(dict.fromkeys(each.answer for each in answered))
        for queue in troubled:
            if not any(each.queue is queue for each in self._sent):
                self._on_refused(queue, self._put_back(queue))

    def _blame(self, queue: TargetQueue, lines: list[SentLine]) -> None:
        """Match a queue's refusals to its lines. Where that cannot be done, a notice is safer than a repeat."""
        refusals, queue.refusals = queue.refusals, []
        places = refused_lines([each.line for each in lines], refusals) if refusals else []
        if places is None:  # a line with nothing to leave out is reworded as the notice
            lines[-1].line, places = split(lines[-1].line)[0], [len(lines) - 1]
        for place, refusal in zip(places, refusals, strict=False):
            queue.refused.append((lines[place], refusal))
            lines[place].answer.unconfirmed += 1

    def _put_back(self, queue: TargetQueue) -> Block | None:
        """Put a queue's refused lines back at its front, changed as their refusals call for."""
        refused, queue.refused = queue.refused, []
        blocked = None
        for sent, refusal in reversed(refused):
            answer, line = sent.answer, unformatted(sent.line)
            answer.unconfirmed -= 1
            if refusal.kind == "words":
                if (other := reworded(sent.line, answer.reply.spans)) is None:
                    self._on_settled([answer])
                    continue
                line = other
            elif refusal.kind == "target" and not queue.private and line != sent.line:
                queue.formatted = False  # some channels ban formatting
            else:
                line, blocked = sent.line, (answer.target, refusal)
            if answer not in queue.answers:
                queue.answers.appendleft(answer)
            answer.unsent.append(line)
        return blocked

    def withdraw(self, queues: Iterable[TargetQueue], is_target: Callable[[str], bool]) -> Collection[TargetQueue]:
        """Stop waiting for the lines sent to some targets, and put their answers back. Returns their queues."""
        lines = [sent for queue in queues for sent, _ in queue.refused] + self._awaiting_pong + self._sent
        affected = {each.queue for each in lines if is_target(each.answer.target)}
        for each in reversed(lines):
            if each.queue in affected and each.answer not in each.queue.answers:
                each.queue.answers.appendleft(each.answer)
        for unconfirmed in (self._sent, self._awaiting_pong):
            unconfirmed[:] = [each for each in unconfirmed if each.queue not in affected]
        return affected
