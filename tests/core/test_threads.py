"""How soon the interpreter passes from one thread to the next."""

import asyncio
import sys
import threading

from pressrun.core import threads


async def test_a_burst_does_not_let_a_request_keep_the_interpreter_longer():
    began, may_end = threading.Event(), threading.Event()
    threads.set_switching()
    usual = sys.getswitchinterval()
    threads.set_switching(in_burst=True)
    assert sys.getswitchinterval() > usual

    request = asyncio.create_task(threads.in_thread(1, "write", lambda: (began.set(), may_end.wait(30))))
    await asyncio.to_thread(began.wait, 30)
    at_its_start = sys.getswitchinterval()
    threads.set_switching(in_burst=True)
    meanwhile = sys.getswitchinterval()
    may_end.set()
    await request
    assert at_its_start == meanwhile == usual


async def test_a_burst_that_begins_as_a_request_waits_for_its_thread_does_not_either():
    threads.set_switching()
    usual = sys.getswitchinterval()
    request = asyncio.create_task(threads.in_thread(1, "write", sys.getswitchinterval))
    await asyncio.sleep(0)
    threads.set_switching(in_burst=True)
    assert await request == usual
