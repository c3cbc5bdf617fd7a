import pytest

from lexdiar.text.times import parse_seconds


@pytest.mark.parametrize(
    "text",
    [
        "1210.5",
        "1,210.5",
        "1.210,5",
        "20:10,5",
        "0:20:10.500",
        "20m 10.5s",
        "1.2105E+03",
        "１２１０.５",
    ],
)
def test_parse_seconds_accepts_common_notations(text):
    assert parse_seconds(text) == 1210.5
