"""The commands as real processes: on a terminal, from an empty folder, and stopped by a signal."""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from PIL import Image

from pressrun import platforms

PRESSRUN = [sys.executable, "-m", "pressrun"]


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "tmp").mkdir()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PRESSRUN_")}
    return inherited | {"PRESSRUN_DATA_DIR": str(tmp_path / "data"), "TMPDIR": str(tmp_path / "tmp")}


@pytest.fixture
def run(environment, tmp_path):
    def run(*words, stdin=""):
        done = subprocess.run(
            [*PRESSRUN, *words], input=stdin, env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@contextmanager
def running(environment, *words):
    """Yields the first address that the process prints on a line's end, and stops it cleanly."""
    with subprocess.Popen([*PRESSRUN, *words], env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            links = (re.search(r"(?:running at|^ ) (http://\S+)", line) for line in process.stdout)
            yield next(filter(None, links))[1]
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait() == 0


def test_a_key_from_an_empty_folder_opens_the_served_api(run, environment):
    key = run("key", "create").strip()
    with running(environment, "serve", "--port", "0") as address:
        reply = httpx.get(
            f"{address}/content/slots", headers={"Authorization": f"Bearer {key}"}, trust_env=False
        )
    assert reply.json()["items"] == []


def test_a_terminal_does_not_echo_a_secret(environment, sandbox):
    pty = pytest.importorskip("pty")
    account = sandbox["mastodon"].account("ours")
    token = account["credentials"]["access_token"].encode()
    ours, theirs = pty.openpty()
    command = [*PRESSRUN, "channel", "add", "mastodon", "--url", account["url"]]
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=environment, start_new_session=True, **ends) as process:
        os.close(theirs)
        screen = b""
        while not screen.rstrip().endswith(b"Access token:"):
            screen += os.read(ours, 4096)
        # Turning the echo off discards what was typed before, so wait until it is off.
        termios = pytest.importorskip("termios")
        while termios.tcgetattr(ours)[3] & termios.ECHO and process.poll() is None:
            os.sched_yield()
        os.write(ours, token + b"\n")
        while b"settle" not in screen:
            screen += os.read(ours, 4096)
        assert process.wait() == 0
    os.close(ours)
    assert b"connected" in screen
    assert token not in screen


def test_the_demo_settles_a_lost_reply_and_touches_nothing_of_the_users(run, environment, tmp_path):
    environment |= {"PRESSRUN_DATABASE_URL": "not an address", "PRESSRUN_CONCURRENCY": "none"}
    story = run("demo", "--exit")
    assert re.search(r"broke.*\n.*Found on the network", story)
    assert story.count("posts: 1, times sent: 1") == 3
    assert "https://x.com/intent/" in story
    assert not (tmp_path / "data").exists()
    assert list((tmp_path / "tmp").iterdir()) == []


def test_the_demos_link_signs_in_to_a_week_of_content(environment, tmp_path):
    with (
        running(environment, "demo") as link,
        httpx.Client(follow_redirects=True, trust_env=False) as browser,
    ):
        assert "Decaf" not in browser.get(link + "x").text
        reply = browser.get(link)
        home, failed = reply.text, browser.get(f"{reply.url}/failed?channel=linkedin").text
    assert "Decaf worth staying up for" in home
    assert "Your coffee is mostly water" in home
    assert "Replay 1 post" in failed  # the demo invites a person to retry it
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize("blog", ["ghost", "wordpress"])
def test_a_markdown_file_reaches_real_servers_once(blog, real, run, tmp_path):
    run("workspace", "set", "--timezone", "Europe/Berlin")
    for platform in (blog, "mastodon", "bluesky"):
        server = real(platform)
        wanted = [field.name for field in platforms.get(platform).credentials]
        lines = "".join(f"{name}={server[name]}\n" for name in wanted)
        run("channel", "add", platform, "--url", server["url"], "--credentials", "-", stdin=lines)
    title = f"Cold brew {secrets.token_hex(4)}"
    Image.new("RGB", (600, 400), "tan").save(tmp_path / "jar.png")
    front = f"title: {title}\nimage: jar.png\nchannels: [{blog}, mastodon, bluesky]"
    (tmp_path / "post.md").write_text(f"---\n{front}\n---\nFirst.\n\n![Jar of {title}](jar.png)\n")
    for _ in range(2):
        run("publish", "post.md", "--at", "now", "--yes")
    run("worker", "--once")

    [slot] = json.loads(run("slot", "list", "--json"))["items"]
    assert slot["status"] == "published"
    article, toot, skeet = slot["targets"]
    with httpx.Client(trust_env=False, headers={"Connection": "close"}) as reader:
        page = reader.get(article["url"]).text
        assert title in page
        image = re.findall(rf'<img[^>]* src="([^"]*)"[^>]* alt="Jar of {title}"', page)[-1]
        assert reader.get(image).headers["Content-Type"].startswith("image/")
        assert article["url"] in reader.get(toot["url"]).text
        pds = real("bluesky")
        place = {"repo": pds["did"], "collection": "app.bsky.feed.post", "rkey": skeet["url"].split("/")[-1]}
        record = reader.get(f"{pds['url']}/xrpc/com.atproto.repo.getRecord", params=place).json()["value"]
    assert record["embed"]["external"]["uri"] == article["url"]


def test_a_letter_that_the_terminal_lacks_is_no_failure(run, environment):
    environment["PYTHONIOENCODING"] = "latin-1"
    assert "Tea ?" in run("workspace", "set", "--name", "Tea 茶")
