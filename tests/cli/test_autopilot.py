from tests.autopilot import exports


def test_topics_are_shown_with_their_figures_on_an_empty_installation(cli, tmp_path):
    assert "No topics yet" in cli("autopilot topics").stdout
    (file := tmp_path / "beanlog.example-Performance-on-Search-2027-03-01.csv").write_bytes(exports.lone())
    shown = cli(["autopilot", "topics", str(file)]).stdout
    assert (
        "Write: cold brew ratio" in shown and "6,000 impressions at position 12.2 brought 15 clicks" in shown
    )
    assert "the site's own name (beanlog)" in shown
    assert "no blog" in cli("autopilot draft 1", code=2).stderr


def test_setting_up_drafting_dismissing_and_running(cli, world, sandbox):
    world.configure(timezone="UTC")
    world.connect("ghost", "blog", posting_times=["tue 10:00"])
    model = sandbox["model"].account("key")
    first, second, *_ = cli.json("autopilot topics -", stdin=exports.zipped())["items"]
    cli(f"autopilot topic {second['id']} --write")
    assert "a brief to write from" in cli(f"autopilot draft {second['id']}").stdout
    cli(f"autopilot dismiss {first['id']}")
    line = f"autopilot settings --on --per-week 2 --model-url {model['model_url']} --model {model['model']}"
    assert "2, with 1 drafted" in cli(f"{line} --model-key -", stdin=model["model_key"] + "\n").stdout
    assert "“A guide to café filtre, sans papier”, awaiting review" in cli("autopilot run").stdout
    assert cli.json("autopilot run")["drafted"] == []
    assert not cli.json("autopilot settings --clear model,model-url")["has_model_key"]


def test_a_draft_shows_its_steps_and_is_rewritten_with_the_note_that_rejected_it(cli, world, sandbox):
    world.configure(timezone="UTC")
    world.connect("ghost", "blog", posting_times=["tue 10:00"])
    model = sandbox["model"].account("key")
    cli("autopilot topics -", stdin=exports.zipped())
    line = f"autopilot settings --model-url {model['model_url']} --model {model['model']} --model-key -"
    cli(line, stdin=model["model_key"])
    cli(["autopilot", "settings", "--about", "We sell beans.", "--link", "Buy, today https://a.example/"])
    assert "Writing the title and description (step 2 of 2)" in cli("autopilot draft 1").stderr
    assert "Buy, today: https://a.example/" in cli("slot show 1").stdout
    assert "pressrun slot rewrite 1" in cli("slot reject 1 --note Shorter").stdout
    assert "awaiting review" in cli("slot rewrite 1").stdout
    assert "Shorter" in cli("slot versions 1").stdout and "Shorter" not in cli("slot versions 1 1").stdout
    cli("slot versions 1 1 --restore")
    assert "Shorter" not in cli.json("slot show 1")["article"]["body"]
