"""Two tabs, commands beside them, reloads and restarts."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from lexdiar.review.people import assign_slots
from tests.review.pages import (
    click_button,
    fill_dialog,
    open_episode,
    press_keys,
    run_server,
    stop_polling,
    type_text,
    wait_until_rendered,
)


def list_names(show):
    return {label.speaker for episode in show.episodes for label in show.labels(episode)}


def test_second_edit_of_a_line_is_refused_and_kept(page, url, open_tab, show):
    other = open_tab(url)
    for tab in (page, other):
        open_episode(tab, "bees")
        press_keys(tab, "e")
    type_text(page, "First version.")
    expect(page.locator("#status")).to_contain_text("Saved")
    type_text(other, "Second version.")
    expect(other.locator("#trouble")).to_contain_text('changed elsewhere, to "First version."')
    expect(other.locator(".editor")).to_have_value("Second version.")
    assert "First version." in show.text("bees", "txt")
    other.wait_for_timeout(300)
    press_keys(other, "Enter")
    expect(page.get_by_role("option").first).to_contain_text("Second version.")


def test_stale_tab_overwrites_no_label_and_recreates_nobody(named_show, page):
    open_episode(page, "bees")
    wait_until_rendered(page)
    stop_polling(page)
    named_show.name("bees", "0:00-0:01.6", "Zed")
    press_keys(page, "x")
    expect(page.locator("#trouble")).to_contain_text("just changed elsewhere")
    named_show.rename("Nora", "Eleanor")
    press_keys(page, "ArrowDown", "ArrowDown", "1")
    expect(page.locator("#trouble")).to_contain_text("Nora is now called Eleanor")
    assert list_names(named_show) == {"Eleanor", "Zed"}
    page.unroute_all()
    expect(page.locator(".legend [aria-keyshortcuts='1']")).to_contain_text("Eleanor")


def test_undo_takes_only_the_own_change_across_a_rename_and_a_restart(show, open_tab):
    with run_server(show) as server:
        page, port = open_tab(server.url), server.http.port
        open_episode(page, "bees")
        fill_dialog(page, "v", "Nora")
        expect(page.locator("#status")).to_contain_text("words in bees; ")
    show.rename("Nora", "Eleanor")
    with run_server(show, port) as server:
        expect(page.locator("#trouble")).to_contain_text("Open the address")
        other = open_tab(server.url)
        open_episode(other, "bees")
        press_keys(other, "u")
        expect(other.locator("#status")).to_contain_text("nothing to undo")
        press_keys(other, "ArrowDown", "ArrowDown")
        fill_dialog(other, "v", "Tom")
        page.reload()
        expect(page.get_by_role("option").first).to_be_focused()
        open_episode(page, "ponds")
        press_keys(page, "u")
        expect(page.locator("dialog")).to_contain_text("name Speaker 1 of bees as Nora")
        click_button(page, "Undo")
        expect(page.locator("#status")).to_contain_text("Undone: name Speaker 1")
        assert list_names(show) == {"Tom"}
        press_keys(other, "y")
        other.get_by_role("button", name="Redo: name Speaker 1").click()
        expect(other.locator("dialog")).to_contain_text("Redone")
        assert list_names(show) == {"Eleanor", "Tom"}


def test_undone_name_leaves_no_button_and_no_spelling(page, show):
    press_keys(page, "w")
    expect(page.locator(".question")).to_contain_text(" at 0:")
    fill_dialog(page, "n", "anna")
    expect(page.locator(".choices .person")).to_have_count(1)
    press_keys(page, "u")
    expect(page.locator(".choices .person")).to_have_count(0)
    fill_dialog(page, "n", "Anna")
    expect(page.locator(".choices .person")).to_have_text("1Anna")
    assert list_names(show) == {"Anna"}


def test_hand_edited_caption_warning_reaches_the_page(page):
    Path("bees.vtt").write_text(Path("bees.vtt").read_text() + "\nNOTE mine\n")
    open_episode(page, "bees")
    fill_dialog(page, "v", "Nora")
    expect(page.locator("#problems")).to_contain_text("bees.vtt was edited")


@given(st.lists(st.sets(st.sampled_from("ABCDEFG")), max_size=6))
def test_nobody_changes_slot(casts):
    slots = []
    for people in casts:
        previous, slots = slots, assign_slots(slots, sorted(people), {})
        assert sorted(filter(None, slots)) == sorted(people)
        assert all(slots.index(name) == previous.index(name) for name in people & set(previous))


@pytest.mark.parametrize(
    ("people", "expected"), [("BZ", ["Z", "B"]), ("B", [None, "B"]), ("ab", ["a", "b"])]
)
def test_renamed_person_keeps_their_slot(people, expected):
    assert (
        assign_slots(["A", "B"], people, {"A": people[-1]} if "a" not in people else {}) == expected
    )
