"""Writing an article's body: shortcuts, images, counts and the preview."""

import base64

import pytest
from playwright.sync_api import expect

from pressrun.actions import media
from tests.browser.using import follow, press, sees
from tests.web.furnished import picture

pytestmark = pytest.mark.usefixtures("refusals")

GIVE_FILE = """(element, [type, name, bytes, more]) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(bytes), (each) => each.charCodeAt(0))], name));
    for (const entry of Object.entries(more)) data.setData(...entry);
    const facts = { clipboardData: data, dataTransfer: data, bubbles: true, cancelable: true };
    return element.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, facts));
}"""


def give(field, how, name="cup.png", content=None, beside=None):
    """Pastes or drops a file. Returns whether the page left that to the browser."""
    encoded = base64.b64encode(content or picture()).decode()
    return field.evaluate(GIVE_FILE, [how, name, encoded, beside or {}])


def body_of(page):
    return page.get_by_label("Body", exact=True)


def select(page, marked):
    """Fills the body, with the selection between ⟦ and ⟧."""
    start, end = marked.index("⟦"), marked.index("⟧") - 1
    body_of(page).fill(marked.replace("⟦", "").replace("⟧", ""))
    body_of(page).evaluate("(area, range) => area.setSelectionRange(...range)", [start, end])


def selected(page):
    return body_of(page).evaluate(
        "({ value, selectionStart: start, selectionEnd: end }) =>"
        "`${value.slice(0, start)}⟦${value.slice(start, end)}⟧${value.slice(end)}`"
    )


@pytest.fixture
def page(world, page):
    world.connect("ghost", "blog")
    world.connect("mastodon")
    world.configure(default_channels=["mastodon"])
    return page


@pytest.fixture
def composer(signed_in):
    signed_in.goto("/w/1/compose")
    signed_in.get_by_label("Title", exact=True).fill("Cold brew")
    return signed_in


def publish(world, page):
    page.get_by_label("Now", exact=True).check()
    page.get_by_role("button", name="Publish now").dblclick()
    page.wait_for_url("/slots/1")
    world.work()


SHORTCUTS = [
    ("a ⟦word ⟧b", "Control+b", "a **⟦word⟧** b"),
    ("a **⟦word⟧** b", "Control+b", "a ⟦word⟧ b"),
    ("a ⟦**word**⟧ b", "Control+b", "a ⟦word⟧ b"),
    ("**⟦word⟧**", "Control+i", "***⟦word⟧***"),
    ("***⟦word⟧***", "Control+i", "**⟦word⟧**"),
    ("⟦*a* and *b*⟧", "Control+b", "**⟦*a* and *b*⟧**"),
    ("a ⟦⟧", "Control+b", "a **⟦⟧**"),
    ("⟦- one\n\n## two⟧", "Control+b", "⟦- **one**\n\n## **two**⟧"),
    ("⟦words⟧", "Control+k", "[words](⟦⟧)"),
    ("⟦https://a.example/⟧", "Control+k", "[⟦⟧](https://a.example/)"),
    ("⟦$&⟧", "Control+e", "`⟦$&⟧`"),
    ("⟦a\nb⟧", "Control+e", "⟦```\na\nb\n```⟧"),
    ("one\ntw⟦⟧o", "Control+Shift+2", "one\n## tw⟦⟧o"),
    ("⟦- a\nb\n⟧c", "Control+Shift+7", "⟦1. a\n2. b⟧\nc"),
    ("⟦- a\n- b⟧", "Control+Shift+8", "⟦a\nb⟧"),
    ("- a⟦⟧", "Control+Shift+Period", "> - a⟦⟧"),
    ("9. a⟦⟧", "Enter", "9. a\n10. ⟦⟧"),
    ("> - a⟦⟧", "Enter", "> - a\n> - ⟦⟧"),
    ("- a\n- ⟦⟧", "Enter", "- a\n\n⟦⟧"),
    ("```\n- a⟦⟧", "Enter", "```\n- a\n⟦⟧"),
    ("2027 was⟦⟧", "Enter", "2027 was\n⟦⟧"),
    ("see ⟦this⟧", "Control+v", "see [this](https://a.example/)⟦⟧"),
    ("[a](⟦old⟧)", "Control+v", "[a](https://a.example/⟦⟧)"),
]


def test_each_shortcut_is_one_step_that_the_browser_undoes(composer):
    composer.evaluate("navigator.clipboard.writeText('https://a.example/')")
    for before, keys, after in SHORTCUTS:
        select(composer, before)
        typed = body_of(composer).input_value()
        composer.keyboard.press("Shift")
        composer.keyboard.press(keys)
        assert selected(composer) == after, (before, keys)
        if keys != "Enter":  # the browser undoes a line break together with the words before it
            composer.keyboard.press("Control+z")
            assert body_of(composer).input_value() == typed, (before, keys)


def test_an_input_method_is_not_interrupted_and_undo_loses_no_image(world, composer):
    page, held, session = composer, [], composer.context.new_cdp_session(composer)

    def compose(text):
        session.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})

    def press_for_the_input_method(**key):
        session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "windowsVirtualKeyCode": 229, **key})

    select(page, "- ⟦⟧")
    page.keyboard.press("Control+b")
    compose("に")
    press_for_the_input_method(key="i", code="KeyI", modifiers=2)
    press_for_the_input_method(key="Enter")
    page.keyboard.insert_text("日本")
    press_for_the_input_method(key="Enter")  # in Safari's order
    page.keyboard.press("Control+b")
    assert selected(page) == "- **日本**⟦⟧"

    page.route("**/w/1/media", lambda route: held.append(route), times=1)
    with page.expect_request("**/w/1/media"):
        give(body_of(page), "paste")
    compose("하")
    sees(page, "cup.png")
    held[0].continue_()
    expect(page.locator("#preview .prose img")).to_have_count(1)
    assert "uploading" in selected(page)
    page.keyboard.insert_text("한")
    expect(body_of(page)).to_have_value("- **日本**\n\n![한](media:1)\n\n")
    page.keyboard.press("Control+z")
    assert "uploading" in selected(page)
    publish(world, page)
    assert world.slot({"id": 1})["article"]["body"].split() == ["-", "**日本**", "![한](media:1)"]


def test_the_next_item_of_a_list_is_in_view_at_the_end_of_a_long_body(composer):
    select(composer, "Words.\n" * 60 + "- ⟦⟧")
    composer.keyboard.type("one\ntwo\n")
    hidden = "area => area.scrollHeight - area.scrollTop - area.clientHeight"
    below = "area => parseFloat(getComputedStyle(area).paddingBottom)"
    assert body_of(composer).evaluate(hidden) < body_of(composer).evaluate(below)


def test_words_are_counted_as_a_reader_would(composer):
    counts = {
        "## A well-known [cold brew](https://a.example/a) — it’s **easy**\n\n1. ![A cup](media:1)": "6 words",
        "我喜欢咖啡。": "3 words",
        "ฉันชอบกาแฟมาก": "4 words",
        "私はPythonが好きです": "6 words",
        "커피를 좋아해요": "2 words",
        "<b>One</b>": "1 word",
        "word " * 1200: "1,200 words",
    }
    for text, count in counts.items():
        body_of(composer).fill(text)
        expect(composer.locator("[data-words]")).to_have_text(count)


def test_pasted_and_dropped_images_reach_the_blog_and_the_network_with_their_alt_text(world, composer):
    page, held = composer, []
    select(page, "Before.⟦⟧\n\nAfter.")
    page.route("**/w/1/media", lambda route: held.append(route), times=1)
    with page.expect_request("**/w/1/media"):
        give(body_of(page), "paste")
    page.keyboard.type("A c")
    sees(page, "cup.png")
    held[0].continue_()
    expect(body_of(page)).to_have_value("Before.\n\n![A c](media:1)\n\nAfter.")
    page.keyboard.type("up")
    page.keyboard.press("Control+End")
    give(body_of(page), "drop")
    expect(page.locator("#preview .prose img")).to_have_count(2)
    page.keyboard.press("Control+Home")
    press(page, "1 image without alt text")
    page.keyboard.type("A jar")
    give(page.get_by_label("Text", exact=True), "drop")
    page.get_by_label("Alt text", exact=True).fill("A glass")
    publish(world, page)
    [article], [post] = world.sandbox["ghost"].posts, world.sandbox["mastodon"].posts
    assert "A cup" in str(article) and "A jar" in str(article) and "media:" not in str(article)
    assert post.media[0]["alt"] == "A glass"


def test_a_file_that_is_no_image_leaves_the_body_as_it_was(composer):
    select(composer, "Before.\n\n⟦⟧After.")
    give(body_of(composer), "drop", "notes.pdf", b"%PDF-1")
    expect(composer.get_by_role("alert")).to_contain_text("notes.pdf")
    assert selected(composer) == "Before.\n\n⟦⟧After."
    assert give(body_of(composer), "paste", beside={"text/plain": "Words", "text/html": "<p>Words</p>"})


def test_an_earlier_upload_is_found_on_a_later_page_and_used_again(world, composer, tmp_path):
    page = composer
    press(page, "Earlier uploads , to attach")
    sees(page, "Nothing is uploaded yet")
    page.keyboard.press("Escape")
    (file := tmp_path / "cup.png").write_bytes(picture())
    for number in range(21):
        media.upload(world.owner, file, name=f"cup-{number}.png", alt=f"Cup [{number}]")
    press(page, "Earlier uploads , for the body")
    expect(page.locator("[data-choose]")).to_have_count(20)
    page.get_by_role("button", name="Show older ones").click()
    sees(page, "cup-0.png")
    expect(page.locator("[data-choose]")).to_have_count(21)
    page.keyboard.press("Enter")
    expect(body_of(page)).to_have_value("![Cup \\[0\\]](media:1)\n\n")
    press(page, "Earlier uploads , to attach")
    page.get_by_role("button", name="cup-20.png").click()
    publish(world, page)
    assert world.sandbox["mastodon"].posts[0].media[0]["alt"] == "Cup [20]"


def test_the_preview_of_25000_words_follows_the_cursor_and_keeps_what_has_not_changed(composer):
    page, prose = composer, composer.locator("#preview .prose")
    text = "\n\n".join(f"Part {number}. " + "word " * 98 for number in range(250))
    body_of(page).evaluate("(area, text) => (area.value = text)", text)
    body_of(page).press("Control+End")
    page.keyboard.type("end")
    expect(page.locator("[data-words]")).to_have_text("25,001 words")
    expect(prose.get_by_text("Part 249.")).to_be_in_viewport()
    prose.get_by_text("Part 5.").evaluate("(block) => (block.firstChild.isOld = true)")
    body_of(page).evaluate("(area, at) => area.setSelectionRange(at, at)", text.index("Part 120."))
    page.keyboard.type("Here: ")
    expect(prose.get_by_text("Here: Part 120.")).to_be_in_viewport()
    assert prose.get_by_text("Part 5.").evaluate("(block) => block.firstChild.isOld")
    page.get_by_label("Text", exact=True).click()
    expect(page.locator("[data-preview=mastodon]")).to_be_in_viewport(ratio=0.9)


def test_the_address_beside_the_title_is_the_one_that_the_article_gets(world, composer):
    page, address = composer, composer.locator(".address .url")
    expect(address).to_contain_text("/cold-brew/")
    page.locator(".address summary").click()
    page.get_by_label("Slug").fill("Iced Café")
    expect(address).to_contain_text("/iced-cafe/")
    expected = address.inner_text()
    body_of(page).fill("Steep it.")
    publish(world, page)
    assert world.slot({"id": 1})["article"]["url"] == expected
    page.reload()
    follow(page.get_by_role("main"), "Correct")
    expect(address).to_have_text(expected)


def test_a_correction_has_the_same_editor_and_survives_a_reload_and_back(world, signed_in):
    page = signed_in
    world.article("blog", article={"body": "Steep it."})
    world.work()
    page.goto("/slots/1/correct")
    select(page, "Steep it ⟦overnight⟧.")
    page.keyboard.press("Control+b")
    page.reload()
    expect(page.locator("[data-words]")).to_have_text("3 words")
    press(page, "Check the changes")
    page.wait_for_url("**/corrections/1")
    page.go_back()
    follow(page, "Go on with it")
    press(page, "Check the changes")
    press(page, "Correct it")
    page.wait_for_url("/slots/1")
    world.work()
    [entry] = world.sandbox["ghost"].entries.values()
    assert "<strong>overnight</strong>" in entry["html"]


def test_each_reply_is_counted_under_its_field_for_the_channels_that_get_it(world, signed_in):
    page, counts = signed_in, signed_in.locator(".reply-counts")
    world.connect("bluesky")
    page.goto("/w/1/compose?kind=post")
    page.get_by_label("Text", exact=True).fill("Hello")
    page.locator("[name=channel][value=bluesky]").check()
    for reply in ("", "x" * 301, "👩‍👩‍👧 ok"):
        press(page, "Add to the thread")
        page.keyboard.insert_text(reply)
    expect(counts).to_have_text(
        ["", "bluesky 301 / 300mastodon 301 / 500", "bluesky 4 / 300mastodon 4 / 500"]
    )
    expect(counts.locator(".over")).to_have_text("bluesky 301 / 300")
    page.locator("[data-channel=bluesky] summary").first.click()
    page.locator("[name='no_replies:bluesky']").check()
    expect(counts).to_have_text(["", "mastodon 301 / 500", "mastodon 4 / 500"])
    publish(world, page)
    page.goto("/slots/1/correct")
    page.get_by_label("Reply", exact=True).first.fill("Short")
    expect(counts).to_have_text(["mastodon 5 / 500", "mastodon 4 / 500"])
