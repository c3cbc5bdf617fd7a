import csv

from hypothesis import given
from hypothesis import strategies as st

from lexdiar.labels import rows
from lexdiar.labels.records import Kind, Label, LabelSource
from lexdiar.text.tables import parse_table

name_strategy = (
    st.text("=+-@',\";a Z\t", min_size=1).map(lambda text: " ".join(text.split())).filter(bool)
)
label_strategy = st.builds(
    lambda start_ms, duration_ms, *rest: Label(
        start_ms / 1000, (start_ms + duration_ms) / 1000, *rest
    ),
    st.integers(0, 9000),
    st.integers(1, 5000),
    name_strategy,
    st.sampled_from(Kind),
    st.sampled_from(LabelSource),
)


@given(st.lists(label_strategy))
def test_labels_round_trip_and_no_cell_is_a_formula(labels):
    text = rows.format_table(rows.LABEL_COLUMNS, map(rows.format_label, labels))[1:]
    assert [*map(rows.read_label, parse_table(text, "a", ["start"]))] == labels
    assert not any(
        cell.startswith(tuple("=+-@")) for row in csv.reader(text.splitlines()) for cell in row
    )
