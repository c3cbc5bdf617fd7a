"""Sample alignments that several test modules share."""

from lexdiar.research.tiers import Interval

TIERS = {
    "words": [Interval(0.1, 0.3, "a"), Interval(0.3, 0.9, "càt")],
    "phones": [
        Interval(0.1, 0.3, "AH", "0"),
        Interval(0.3, 0.5, "K"),
        Interval(0.5, 0.7, "AE", "1"),
        Interval(0.7, 0.9, "T"),
    ],
}
SHORT_TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

0
1
<exists>
1
"IntervalTier"
"Phone"
0
1
2
0
0.5
"sp"
0.5
1
"ẹ3"
"""


def drop_silence(tiers):
    return {
        name: [interval for interval in intervals if interval.label != "SIL"]
        for name, intervals in tiers.items()
    }
