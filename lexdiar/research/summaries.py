"""The experiments' tables, aggregated into the papers' formats."""

import pandas as pd

from lexdiar.research.words.units import RAW


def probe_summary(table: pd.DataFrame) -> pd.DataFrame:
    """Return accuracy in percent, averaged over folds, with a column for each layer."""
    rows = table[(table.length == "all") & table.layer.notna()]
    features = rows.removed.map(lambda unit: "raw" if unit == RAW else f"less {unit}")
    features += rows.standardised.map({True: "", False: ", not standardised"})
    features += (rows.rule.astype(bool) | (rows.target == "speaker")).map(
        {True: "", False: ", no rule"}
    )
    rows = rows.assign(features=features).sort_values(["folds", "target"], kind="stable")
    return (
        100 * rows.pivot_table("accuracy", ["folds", "target", "features"], "layer", sort=False)
    ).round(1)


def discovery_summary(table: pd.DataFrame) -> pd.DataFrame:
    rows = table[table.setting != "grid"].sort_values("setting", ascending=False, kind="stable")
    return rows.set_index(["setting", "window", "prominence", "removed"])[
        ["ned", "token_f1", "r_value"]
    ].round(3)


def tone_summary(table: pd.DataFrame) -> pd.DataFrame:
    """Return weighted F1, averaged over folds, with a column for each size (0 is no codebook)."""
    rows = table[table.within == "all"]
    return (
        rows.pivot_table("f1", ["folds", "method"], ["target", "size"], sort=False)
        .sort_index(axis=1)
        .round(2)
    )
