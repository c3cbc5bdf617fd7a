from pathlib import Path

from examples.sound import write_audio
from examples.synthesise import SCRIPT
from lexdiar.audio import SAMPLE_RATE
from lexdiar.research.tiers import read_textgrid
from tests.research.alignments import drop_silence


def test_workers_use_matching_transcript_and_latest_pronunciations(lexdiar, lines):
    for index, (_, text) in enumerate(SCRIPT[:6]):
        write_audio(Path(f"c/{index}.wav"), [lines[index]])
        Path(f"c/{index}.lab").write_text(f"hunnee {text}" * (1 + 30 * (index == 2)))
    for final_phone in ("IY", "EY"):
        Path("extra.csv").write_text(f"word,phones\nhunnee,HH AH1 N {final_phone}0")
        result = lexdiar(
            "research", "align", "c", "--pronunciations", "extra.csv", "-o", final_phone
        )
        assert f"{len(lines[2]) / SAMPLE_RATE:.0f} s of" in result.stderr
        for index, (_, text) in enumerate(SCRIPT[:6]):
            tiers = drop_silence(read_textgrid(Path(f"{final_phone}/{index}.TextGrid")))
            phones = [phone.label for phone in tiers["phones"][:4]]
            assert phones == (["SPN"] if index == 2 else ["HH", "AH", "N", final_phone])
            assert index == 2 or len(tiers["words"]) == 1 + len(text.split())
