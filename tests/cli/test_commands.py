import json
import subprocess
import sys

import click
import pytest

from pressrun.actions.people import accounts, keys, members
from pressrun.cli import main
from pressrun.core.errors import Unauthenticated
from pressrun.sandbox import Fault
from pressrun.worker import upkeep
from tests.sources.sites import Site


def every_command(group=main, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from every_command(command, (*path, name))


def test_every_command_loads_and_has_help(cli):
    for path, command in every_command():
        assert command.help, path
        assert "Usage:" in cli([*path, "--help"]).stdout


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"sqlalchemy", "pydantic", "rich"}),
        (["slot", "list"], {"aiohttp", "fastapi", "alembic", "PIL", "markdown_it", "yaml", "apprise"}),
    ],
)
def test_starting_imports_nothing_heavy(cli, world, words, unwanted):
    world.connect("mastodon")
    world.post("mastodon")
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pressrun", *words],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "click" in imported
    assert not unwanted & imported


@pytest.mark.parametrize(
    ("line", "exit_code", "code"),
    [
        ("slot add Hi --to nowhere --at now", 2, "UNKNOWN_CHANNEL"),
        ("slot add Hi --to x --at '2020-01-01T10:00Z'", 2, "PAST_TIME"),
        ("slot show seven", 2, "BAD_INPUT"),
        ("slot show 99", 3, "NOT_FOUND"),
        ("slot show 99999999999999999999999", 3, "NOT_FOUND"),
        ("slot list --workspace nowhere", 3, "NOT_FOUND"),
        ("slot approve 1", 4, "ILLEGAL_MOVE"),
        ("slot list --no-such-option", 2, "BAD_INPUT"),
    ],
)
def test_a_problem_has_a_message_an_exit_code_and_a_json_form(cli, world, line, exit_code, code):
    world.manual("x")
    world.post("x", at=None)
    plain = cli(line, code=exit_code)
    assert plain.stdout == ""
    error = cli.json(line, code=exit_code)["error"]
    assert error["code"] == code
    assert error["message"] in plain.stderr


def test_unusable_settings_exit_with_5(cli, monkeypatch):
    monkeypatch.setenv("PRESSRUN_CONCURRENCY", "many")
    assert "PRESSRUN_CONCURRENCY" in cli("slot list", code=5).stderr


def test_bytes_that_are_no_text_are_bad_input(cli):
    assert "UTF-8" in cli(["channel", "show", "caf\udce9"], code=2).stderr


def test_json_and_workspace_work_before_and_after_the_command(cli):
    cli("workspace create Client --timezone Asia/Kolkata")
    before = json.loads(cli("--json --workspace client workspace show").stdout)
    assert before == cli.json("workspace show --workspace client")
    assert before["timezone"] == "Asia/Kolkata"
    assert cli.json("workspace show")["timezone"] is None


def test_a_suggested_command_stays_in_the_workspace(cli):
    cli("workspace create 'Big client'")
    cli("channel add x --manual --workspace 'Big client'")
    shown = cli("slot add Hi --to x --review --at now --workspace 'Big client'").stdout
    [suggested] = [line.partition("pressrun ")[2] for line in shown.splitlines() if "slot approve" in line]
    assert cli.json(suggested)["status"] == "published"


def test_text_is_never_markup_or_a_terminal_escape(cli, world):
    world.manual("x")
    world.post("x", text="[bold]a[/bold] [/oops] :smile: \x9b31m \u202eb")
    for line in ("slot list", "slot show 1", "target list", "notices"):
        shown = cli(line).stdout
        assert "[bold]a[/bold] [/oops] :smile:" in shown
        assert not {"\x9b", "\u202e"} & set(shown)
    assert "\x1b" not in cli(["slot", "list", "--workspace", "\x1b]0;title\x07"], code=3).stderr


def test_times_are_local_and_name_their_zone(cli, world):
    cli("workspace set --timezone asia/kolkata")
    world.manual("x")
    assert "Wed 2027-06-30 14:55 Asia/Kolkata" in cli("slot add Hi --to x --at '2027-06-30 14:55'").stdout
    listed = cli("slot list").stdout
    assert "When (Asia/Kolkata)" in listed
    assert "Wed 2027-06-30 14:55" in listed
    assert cli.json("slot show")["scheduled_at"] == "2027-06-30T09:25:00Z"


def test_scheduling_warns_only_while_no_worker_is_alive(cli, world):
    world.connect("mastodon")
    assert "No worker is running" in cli("slot add Hi --to mastodon --at now").stderr
    assert cli("slot add Draft --to mastodon").stderr == ""
    upkeep.beat(world.app, "a worker")
    assert cli("slot add Again --to mastodon --at now").stderr == ""


def test_a_channel_takes_every_rule_as_an_option(cli, sandbox):
    account = sandbox["mastodon"].account("ours")
    cli("workspace set --timezone Europe/Berlin")
    made = cli.json(
        f"channel add mastodon --name toots --url {account['url']} --credentials - "
        "--release 'next day 08:00' "
        "--weekly-cap 3 --min-gap 2h --quiet-hours 22:00-07:00 "
        "--posting-times 'mon 09:00, weekends 11:00' "
        "--retry 1m,1h --max-late 2d --timeout 10s --settle 5m --template '{title}: {url}' "
        "--utm source=toots --option visibility=unlisted",
        stdin=f"# ours\n\naccess_token = {account['credentials']['access_token']}\r\n",
    )
    expected = {
        "name": "toots",
        "release": "next day 08:00",
        "weekly_cap": 3,
        "min_gap": "2h",
        "quiet_hours": "22:00-07:00",
        "posting_times": ["mon 09:00", "weekends 11:00"],
        "retry": ["1m", "1h"],
        "max_late": "2d",
        "timeout": "10s",
        "settle": "5m",
        "template": "{title}: {url}",
        "utm": {"source": "toots"},
        "options": {"visibility": "unlisted", "language": "en"},
    }
    assert {name: made[name] for name in expected} == expected
    changed = cli.json("channel set toots --reset weekly-cap --retry '' --release +2h")
    assert changed == made | {"weekly_cap": None, "used_this_week": None, "retry": [], "release": "+2h"}
    assert "22:00-07:00 Europe/Berlin" in cli("channel show toots").stdout
    assert "Mastodon accepted the credentials" in cli("channel test toots").stdout


def test_secrets_are_asked_for_and_never_shown(cli, sandbox):
    account = sandbox["ghost"].account("ours")
    key = account["credentials"]["admin_api_key"]
    result = cli("channel add ghost", typed=f"{account['url']}\n{key}\n")
    assert "connected" in result.stdout
    assert key not in result.output + cli("channel show ghost --json").output


@pytest.mark.parametrize(
    "given", ["a-secret-alone", "a-secret-alone==", '{"a-secret-alone', "access_token=wrong"]
)
def test_bad_credentials_make_no_channel_and_are_not_repeated(cli, sandbox, given):
    result = cli(f"channel add mastodon --url {sandbox['mastodon'].url} --credentials -", stdin=given, code=2)
    assert "a-secret-alone" not in result.output
    assert cli.json("channel list")["items"] == []


def test_a_bad_rule_is_refused_before_a_secret_is_asked_for(cli):
    result = cli("channel add mastodon --release 'next day 08:00'", typed="", code=2)
    assert "workspace set --timezone" in result.stderr
    assert "token" not in result.output


def test_reconnecting_releases_what_the_channel_held(cli, world):
    network = world.connect("mastodon")
    slot = world.post("mastodon")
    network.revoke("mastodon")
    world.work()
    assert "pressrun channel reconnect mastodon" in cli("slot show").stdout
    assert "to reconnect" in cli("channel list").stdout
    cli(
        "channel reconnect mastodon --credentials -",
        stdin=json.dumps(network.account("mastodon")["credentials"]),
    )
    cli("worker --once")
    assert world.states(slot) == {"mastodon": "published"}


@pytest.mark.parametrize(
    ("line", "listing"), [("channel remove x", "channel list"), ("slot delete 1", "slot list")]
)
def test_removing_needs_a_yes(cli, world, line, listing):
    world.manual("x")
    world.post("x", at=None)
    assert "--yes" in cli(line, code=2).stderr
    cli(line, typed="n\n", code=1)
    assert len(cli.json(listing)["items"]) == 1
    cli(line, typed="y\n")
    assert cli.json(listing)["items"] == []


def test_a_post_goes_to_the_named_or_default_channels_and_never_to_all(cli, world):
    world.connect("ghost", "blog")
    world.connect("mastodon")
    world.manual("x")
    assert "--to" in cli("slot add Hi --at now", code=2).stderr
    cli("workspace set --default-channels blog,x")
    assert [target["channel"] for target in cli.json("slot add Hi")["targets"]] == ["x"]
    assert cli.json("workspace set --default-channels ''")["default_channels"] == []


def test_a_slot_is_edited_reviewed_cancelled_and_redrafted(cli, world):
    world.connect("mastodon")
    world.connect("bluesky")
    cli("slot add First --to mastodon,bluesky --text-for Bluesky Own --reply More --review")
    edited = cli.json("slot edit 1 --text Second --to mastodon,bluesky")
    assert [(t["text"], t["replies"]) for t in edited["targets"]] == [("Second", ["More"]), ("Own", ["More"])]
    assert cli.json("slot submit 1 --at 2027-03-02T10:00Z")["status"] == "pending_review"
    assert "Shorter" in cli("slot reject 1 --note Shorter").stdout
    cli("slot submit 1")
    assert "6/500 characters" in cli("slot approve 1", typed="n\n", code=1).stdout
    assert cli.json("slot approve 1")["status"] == "scheduled"
    assert cli.json("slot cancel 1")["status"] == "cancelled"
    assert cli.json("slot redraft 1")["status"] == "draft"


def test_a_dry_run_of_a_post_counts_and_saves_nothing(cli, world):
    world.manual("x")
    assert "281/280" in cli(f"slot add {'a' * 281} --to x --at now --dry-run", code=2).stdout
    cli("slot add Hi --to x --at now --dry-run")
    assert cli.json("slot list")["items"] == []


def test_manual_posts_show_their_composer_and_are_marked_done_or_skipped(cli, world):
    world.manual("x")
    world.manual("linkedin")
    cli(f"slot add --link {Site(world.sandbox).url} --title 'Q&A' --to x,linkedin --at now")
    world.work()
    shown = cli("slot show 1").stdout
    assert "https://x.com/intent/tweet?text=Q%26A" in shown
    assert "pressrun target confirm 1" in shown
    assert "url" in cli("target confirm 1 --url javascript:1", code=2).stderr
    assert cli.json("target confirm 1")["state"] == "published"
    assert cli.json("target cancel 2")["state"] == "cancelled"


def test_one_post_is_rescheduled(cli, world):
    world.connect("mastodon")
    world.post("mastodon")
    assert cli.json("target reschedule 1 2027-03-05T10:00Z")["due_at"] == "2027-03-05T10:00:00Z"
    assert len(cli.json("target list --from now")["items"]) == 1
    assert cli.json("target list --to now")["items"] == []


@pytest.fixture
def dead_letters(world):
    network = world.connect("mastodon", retry=[], settle="0s")
    network.fail("publish", Fault.ERROR, Fault.ERROR)
    for text in ("One", "Two"):
        world.post("mastodon", text=text)
        world.work()
        world.work("1m")
    return network


def test_a_replay_first_shows_what_would_go_out(cli, world, dead_letters):
    assert cli("target list --code dead_letter").stdout.count("failed: DEAD_LETTER") == 2
    for options in ({"code": 2}, {"typed": "n\n", "code": 1}):
        assert "Two" in cli("target replay --code DEAD_LETTER", **options).stdout
    assert cli.json("target replay --dry-run")["count"] == 2
    world.work()
    assert dead_letters.posts == []
    assert cli.json("target replay --code DEAD_LETTER --yes")["count"] == 2
    world.work()
    assert sorted(post.text for post in dead_letters.posts) == ["One", "Two"]


@pytest.mark.parametrize("line", ["target retry 1", "slot retry 1"])
def test_one_failure_is_retried(cli, world, dead_letters, line):
    assert "pressrun target retry 1" in cli("slot show 1").stdout
    cli(line)
    world.work()
    assert [post.text for post in dead_letters.posts] == ["One"]


def test_the_log_is_filtered_and_paged_and_holds_the_reply(cli, world, dead_letters):
    world.configure(timezone="Europe/Berlin")
    assert "Gateway Time-out" in cli("activity --slot 1 --full").stdout
    first = cli.json("activity --action publish_attempt --limit 1 --from 2027-03-01 --to 2027-03-01")
    second = cli.json(f"activity --action publish_attempt --limit 1 --cursor {first['next_cursor']}")
    assert [page["items"][0]["slot_id"] for page in (first, second)] == [2, 1]
    world.clock.advance(3 * 3_600_000)
    assert cli.json("activity --from 2h")["items"] == []


def test_resuming_first_shows_what_would_go_out(cli, world):
    network = world.connect("mastodon")
    cli("workspace pause")
    assert "paused" in cli("slot add 'Held back' --to mastodon --at now").stderr
    assert "Held back" in cli("workspace resume", code=2).stdout
    world.work()
    assert network.posts == []
    cli("workspace resume", typed="y\n")
    world.work()
    assert len(network.posts) == 1


def test_credits_are_granted_and_charged(cli, world):
    assert cli.json("credits")["metered"] is False
    cli("credits grant 0", code=2)
    cli("credits grant 5")
    world.connect("mastodon")
    world.post("mastodon")
    world.work()
    assert cli("credits").stdout.startswith("4 credits left")
    assert [entry["amount"] for entry in cli.json("credits ledger")["items"]] == [-1, 5]
    assert cli.json("credits off")["metered"] is False


def test_a_key_is_printed_alone_and_is_the_owners_unless_limited(cli, world):
    result = cli("key create")
    [key] = result.output.splitlines()
    assert keys.authenticate(world.app, key).owner
    for limit in ("--role writer", "--workspace default"):
        assert not keys.authenticate(world.app, cli(f"key create {limit}").stdout.strip()).owner
    assert key not in cli("key list").stdout
    cli("key revoke 1")
    with pytest.raises(Unauthenticated):
        keys.authenticate(world.app, key)


def test_a_member_is_invited_given_a_new_password_and_removed(cli, world):
    link = cli.json("member invite editor@example.com --role editor")["link"]
    members.accept(world.app, link.rpartition("/")[2], "the first password")
    cli("password reset Editor@example.com", stdin="the second password\n")
    assert accounts.sign_in(world.app, "editor@example.com", "the second password")
    assert "no owner" in cli("password reset", code=3).stderr
    cli("member set 1 --role writer")
    assert "writer" in cli("member list").stdout
    cli("member remove 1 --yes")
    assert cli.json("member list")["items"] == []


def test_a_misspelt_command_is_answered_with_the_nearest(cli):
    assert "Did you mean 'channel'?" in cli("channels list", code=2).stderr
    assert "Did you mean" not in cli("frobnicate", code=2).stderr


def test_a_day_whose_midnight_the_clocks_skip_can_be_listed(cli, world):
    world.configure(timezone="America/Havana")  # 00:00 becomes 01:00 on 14 March 2027
    world.connect("mastodon")
    days = {"13": "2027-03-13 23:59", "14": "2027-03-14 01:00"}
    ids = {day: world.post("mastodon", text=day, at=at)["id"] for day, at in days.items()}
    for day, id in ids.items():
        found = cli.json(f"target list --from 2027-03-{day} --to 2027-03-{day}")["items"]
        assert [target["slot_id"] for target in found] == [id]
