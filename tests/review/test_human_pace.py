"""Answers at human speed, by keyboard and by mouse, while audio plays."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from lexdiar.labels.records import Kind, LabelSource
from lexdiar.transcript import join_words
from tests.review.pages import (
    click_button,
    fill_dialog,
    get_audio_state,
    open_episode,
    press_keys,
    type_text,
    wait_for_playback,
    wait_until_rendered,
)
from tests.scripts import EPISODES
from tests.waiting import wait_until

REACTION_MILLISECONDS = 700


def list_manual_texts(show, title):
    transcript = show.transcript(f"{title}.mp3")
    labels = [each for each in show.labels(title) if each.origin is LabelSource.MANUAL]
    return [
        join_words(transcript.words[transcript.find_words(each.start, each.end)]) for each in labels
    ]


def test_doubtful_line_stops_at_its_end_and_takes_a_late_answer(named_show, page):
    def mark_doubtful(route):
        episode = route.fetch().json()
        route.fulfill(json=episode | {"states": ["", "", "doubtful", *episode["states"][3:]]})

    page.route("**/api/episodes/*", mark_doubtful)
    open_episode(page, "bees")
    press_keys(page, "d")
    wait_for_playback(page)
    wait_until(lambda: get_audio_state(page)[1], timeout=10)
    line = named_show.transcript("bees.mp3").segments[2]
    assert get_audio_state(page)[0] == pytest.approx(line.end, abs=0.3)
    page.wait_for_timeout(REACTION_MILLISECONDS)
    press_keys(page, "1")
    expect(page.locator("#status")).to_contain_text("Saved")
    assert list_manual_texts(named_show, "bees") == [line.text]
    page.unroute_all(behavior="ignoreErrors")


def test_playback_never_moves_the_selection(named_show, page):
    open_episode(page, "bees")
    line = named_show.transcript("bees.mp3").segments[2]
    page.get_by_role("option").nth(2).locator(".words").click(position={"x": 25, "y": 10})
    wait_for_playback(page, line.end + REACTION_MILLISECONDS / 1000)
    page.locator(".legend").get_by_role("button", name="Nora").click()
    expect(page.locator("#status")).to_contain_text("Saved")
    assert list_manual_texts(named_show, "bees") == [line.text]


def test_selection_out_of_view_takes_no_answer(named_show, page):
    page.set_viewport_size({"width": 390, "height": 600})
    open_episode(page, "bees")
    page.evaluate("scrollTo(0, 9999)")
    press_keys(page, "x")
    expect(page.locator("#status")).to_contain_text("out of view")
    assert list_manual_texts(named_show, "bees") == []
    press_keys(page, "x")
    expect(page.locator("#status")).to_contain_text("as not speech")


def test_space_after_a_button_replays_and_a_double_click_answers_once(named_show, page):
    def count_changes():
        wait_until_rendered(page)
        return len(named_show.history())

    count = count_changes()
    press_keys(page, "w")
    expect(page.locator(".question")).to_contain_text(" at 0:")
    click_button(page, "Not speech")
    page.get_by_role("button", name="Not speech").focus()
    press_keys(page, "Space")
    assert count_changes() == count + 1
    assert [each.kind for title in EPISODES for each in named_show.labels(title)].count(
        Kind.NOT_SPEECH
    ) == 1
    page.get_by_role("button", name="Nora", exact=True).dblclick(delay=80)
    assert count_changes() == count + 2


def test_enter_in_the_editor_saves_without_playing(page, show):
    open_episode(page, "bees")
    press_keys(page, "e")
    type_text(page, "Hello there.")
    expect(page.get_by_role("option").first).to_contain_text("Hello there.")
    assert get_audio_state(page) == (0, True)


def test_messages_say_what_happened(page, show):
    open_episode(page, "bees")
    page.route("**/correct", lambda route: route.abort(), times=1)
    press_keys(page, "e")
    type_text(page, "Typed with care.")
    expect(page.locator("#trouble")).to_contain_text("Not saved")
    expect(page.locator(".editor")).to_have_value("Typed with care.")
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    press_keys(page, "Enter")
    expect(page.locator("#status")).to_contain_text("Saved: correct the text at 0:00 of bees")
    expect(page.locator("#trouble")).to_be_empty()
    press_keys(page, "r")
    page.get_by_label("Find", exact=True).fill("bees")
    page.get_by_label("Replace with").fill("wasps")
    expect(page.locator("dialog li").first).to_contain_text("about wasps")
    page.get_by_label("Find", exact=True).fill("zebras")
    expect(page.locator("dialog")).to_contain_text("0 replacements")
    click_button(page, "Replace all")
    expect(page.locator("#status")).to_have_text("Nothing changed.")
    expect(page.locator("dialog")).to_have_count(0)
    press_keys(page, "x")
    expect(page.get_by_role("option").first).to_contain_text("not speech")
    press_keys(page, "e")
    expect(page.locator("#status")).to_contain_text("Give it a speaker first")
    assert len(show.history()) == 2


def test_drag_that_ends_in_the_spaces_selects_only_its_words(page, show):
    open_episode(page, "bees")
    wait_until_rendered(page)
    words = page.get_by_role("option").nth(1).locator(".words")
    text = words.text_content()
    offsets = [text.index(" talking"), text.index(" bees") + 1]
    points = words.evaluate(
        """(element, offsets) => offsets.map((offset) => {
            const range = new Range();
            range.setStart(element.firstChild, offset);
            range.collapse(true);
            const { x, y, height } = range.getBoundingClientRect();
            return [x, y + height / 2];
        })""",
        offsets,
    )
    page.mouse.move(*points[0])
    page.mouse.down()
    page.mouse.move(*points[1], steps=5)
    page.mouse.up()
    fill_dialog(page, "c", "Wrong")
    press_keys(page, "u")
    expect(page.locator("#status")).to_contain_text("Undone")
    fill_dialog(page, "c", "Zed")
    assert list_manual_texts(show, "bees") == ["talking about"]
    press_keys(page, "k")
    with page.expect_download() as download:
        click_button(page, "Audio (MP3)")
    assert download.value.suggested_filename.startswith("bees at 0")
    assert download.value.path().stat().st_size > 2000


def test_speed_skip_back_and_play_after_a_failed_load(page):
    open_episode(page, "bees")
    Path("bees.mp3").rename("moved.mp3")
    press_keys(page, "Space")
    expect(page.locator("#trouble")).to_contain_text("Cannot play")
    Path("moved.mp3").rename("bees.mp3")
    press_keys(page, "f", "f", "f")
    page.get_by_role("option", name="How far").locator(".words").click()
    wait_for_playback(page, 14)
    press_keys(page, "b")
    assert 9 < get_audio_state(page)[0] < 14
    assert page.locator("audio").evaluate("(audio) => audio.playbackRate") == 2
