"""However our clock is stepped, a look-up covers the call and does not believe an absence too early."""

from random import Random

from pressrun.core.doubt import Call, Doubt
from pressrun.core.rules import parse_rules
from pressrun.core.time import HOUR, MINUTE, SECOND, ManualClock, to_datetime, to_iso
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Retry
from pressrun.platforms.post import Post
from pressrun.worker.publish.call_times import CallTimes
from pressrun.worker.reports import SEND_WITHIN

RULES = parse_rules({})
TIME_TO_APPEAR = RULES.timeout + RULES.settle
PRECISION = 3 * SECOND  # networks tell the time in whole seconds


class Clocks:
    """The network's clock, which is true, and ours, which is stepped and starts anew with each process."""

    def __init__(self, chance):
        self.chance, self.true, self.ours = chance, ManualClock(), ManualClock()
        self.step()

    def wait(self, longest):
        duration = self.chance.randrange(longest)
        self.true.advance(duration), self.ours.advance(duration)

    def step(self):
        size = self.chance.choice([0, 0, 0, 10 * SECOND, 10 * MINUTE, HOUR])
        self.ours.time += self.chance.randint(-size, size)

    def restart(self):
        self.ours = ManualClock(to_iso(self.ours.now()))

    def reply(self):
        date = to_datetime(self.true.now()).strftime("%a, %d %b %Y %H:%M:%S GMT")
        return Reply(200, {"Date": date}, b"", self.ours.now())


def look_ups(clocks, doubt, post):
    """Each look-up that counted, with its reply, its true start, and how far back the adapter listed."""
    for _ in range(6):
        clocks.wait(2 * MINUTE), clocks.step()
        if clocks.chance.random() < 0.2:
            clocks.restart()
        times, began = CallTimes(clocks.ours, doubt, RULES, post), clocks.true.now()
        clocks.wait(5 * SECOND), clocks.step()
        reply = clocks.reply()
        listed_from = times.post.listed_from(reply)
        clocks.wait(5 * SECOND)
        try:
            times.learn(reply)
        except Retry:
            continue
        doubt = times.doubt
        yield times, reply, began, listed_from


def test_no_steps_of_the_clock_hide_a_calls_post_or_cut_short_its_time():
    believed = 0
    for seed in range(1000):
        clocks, doubt, first_attempt_at = Clocks(Random(seed)), Doubt(), None
        for _ in range(2):  # the second call follows an absence that was believed
            called, at = clocks.true.now(), clocks.ours.now()
            first_attempt_at = first_attempt_at or at
            doubt = doubt.raised("Hello", call=Call(at, at + TIME_TO_APPEAR, mark=clocks.ours.mark()))
            made = called // SECOND * SECOND
            post = Post("key", "Hello", first_attempt_at=first_attempt_at)
            for times, reply, began, listed_from in look_ups(clocks, doubt, post):
                assert listed_from <= made, seed
                assert times.is_possible(made, reply, times.post.slack), seed
                assert times.is_during_the_call(made), seed
                assert times.is_during_the_call(called + TIME_TO_APPEAR - PRECISION), seed
                if times.settled:
                    assert began >= called + TIME_TO_APPEAR - PRECISION, seed
                    believed += 1
                    doubt = times.doubt.cleared()
                    break
            else:
                break
            clocks.step()
    assert believed > 1000


def test_another_workers_call_has_its_whole_time_from_the_last_moment_at_which_it_can_leave():
    clocks = Clocks(Random(0))
    at = clocks.ours.now()
    last = at + SEND_WITHIN + TIME_TO_APPEAR
    doubt = Doubt().raised("Hello", call=Call(at, last))
    times = CallTimes(clocks.ours, doubt, RULES, Post("key", "Hello", first_attempt_at=at))

    times.learn(clocks.reply())

    assert times.doubt.settles_at == last
