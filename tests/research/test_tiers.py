from pathlib import Path

import pytest

from lexdiar.research.tiers import read_phone_table, read_textgrid, write_textgrid
from tests.research.alignments import SHORT_TEXTGRID, TIERS, drop_silence


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_long_and_short_textgrids_parse_in_any_encoding(encoding, newline):
    write_textgrid(path := Path("a.TextGrid"), TIERS, 1.0)
    path.write_text(path.read_text("utf-8"), encoding, newline=newline)
    assert drop_silence(read_textgrid(path)) == TIERS
    path.write_text(SHORT_TEXTGRID, encoding, newline=newline)
    assert read_textgrid(path) == {"phones": [(0, 0.5, "SIL", ""), (0.5, 1, "ẹ", "3")]}


def test_phone_table_parses_to_same_tiers_as_textgrid():
    Path("t.csv").write_text(
        "My corpus\nUtterance;Start;End;Phone;Word;Word_start\n"
        "u;0,3;0,5;K;Càt;0,3\nu;0,1;0,3;AH0;a;0,1\n\nu;0,5;0,7;AE1;Càt;0,3\nu;0,7;0,9;T;Càt;0,3\n",
        "utf-8",
    )
    assert drop_silence(read_phone_table(Path("t.csv"))["u"]) == TIERS
