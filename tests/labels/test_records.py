from hypothesis import given
from hypothesis import strategies as st

from lexdiar.labels.records import Label, overlay_labels


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9), st.sampled_from("AB"))))
def test_later_label_overrides_an_overlapping_earlier_label(additions):
    labels, expected = [], {}
    for start, duration, name in additions:
        labels = overlay_labels(labels, [Label(start, start + duration, name)])
        expected |= dict.fromkeys(range(start, start + duration), name)
    assert [
        (second, label.speaker) for label in labels for second in range(label.start, label.end)
    ] == sorted(expected.items())
