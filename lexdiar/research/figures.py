"""The papers' figures, plotted from the experiments' tables."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from lexdiar.research.tone import BASELINE_METHOD

PANEL_INCHES = 3.2


def word_figure(table: pd.DataFrame) -> Figure:
    """Plot word accuracy by layer: a panel for each residual, and a line for each word length."""
    words = table[(table.target == "word") & table.layer.notna()]
    figure, panels = _create_panels(words.folds.nunique(), words.removed.nunique())
    for row, (fold_unit, row_data) in zip(panels, words.groupby("folds", sort=False), strict=True):
        residuals = row_data.groupby("removed", sort=False)
        for panel, (removed, panel_data) in zip(row, residuals, strict=True):
            for length, line_data in panel_data.groupby("length"):
                style = {"color": "black", "linewidth": 2.5} if length == "all" else {}
                accuracy = 100 * line_data.groupby("layer").accuracy.mean()
                panel.plot(accuracy, ".-", label=length, **style)
            panel.set(title=f"{removed} removed", xlabel="Layer", ylim=(0, 100))
            panel.locator_params("x", integer=True)
        row[0].set_ylabel(f"Word accuracy, % (folds by {fold_unit})")
    return _add_legend(figure, "Phones in the word")


def speaker_figure(table: pd.DataFrame) -> Figure:
    figure, [[panel]] = _create_panels(1, 1, aspect_ratio=2)
    for removed, line_data in table[table.layer.notna()].groupby("removed", sort=False):
        scores = 100 * line_data.groupby("layer").accuracy.agg(["mean", "std"])
        panel.errorbar(
            scores.index.astype(int), scores["mean"], scores["std"], fmt=".-", label=removed
        )
    panel.set(xlabel="Layer", ylabel="Speaker accuracy, % of frames")
    panel.locator_params("x", integer=True)
    return _add_legend(figure, "Removed")


def discovery_figure(table: pd.DataFrame) -> Figure:
    figure, [row] = _create_panels(1, 3)
    titles = {"ned": "NED (lower is better)", "token_f1": "Token F1", "r_value": "R-value"}
    for panel, (column, title) in zip(row, titles.items(), strict=True):
        scores = table[table.setting != "grid"].pivot_table(
            column, "setting", "removed", sort=False, dropna=False
        )
        scores.plot.bar(ax=panel, title=title, legend=False, rot=0, xlabel="")
    return _add_legend(figure, "Removed")


def tone_figure(table: pd.DataFrame) -> Figure:
    """Plot F1 by size, with 95% confidence intervals. Methods with no codebook are dotted lines."""
    figure, panels = _create_panels(table.folds.nunique(), 3, aspect_ratio=1.2)
    titles = {
        ("phone", "all"): "Phone",
        ("tone", "all"): "Tone",
        ("tone", "balanced"): "Tone within vowels",
    }
    for row, (fold_unit, row_data) in zip(panels, table.groupby("folds", sort=False), strict=True):
        for panel, ((target, within), title) in zip(row, titles.items(), strict=True):
            panel_data = row_data[(row_data.target == target) & (row_data.within == within)]
            for method, line_data in panel_data.groupby("method", sort=False):
                scores = line_data.groupby("size")[["f1", "low", "high"]].mean()
                pooled = "pooled" in str(method)
                if scores.index[0]:
                    [line] = panel.plot(scores.f1, ".--" if pooled else ".-", label=method)
                    panel.fill_between(
                        scores.index, scores.low, scores.high, color=line.get_color(), alpha=0.1
                    )
                else:
                    color = "red" if method == BASELINE_METHOD else "grey" if pooled else "black"
                    panel.axhline(scores.f1.iloc[0], linestyle=":", color=color, label=method)
            panel.set(title=title, xlabel="Codes in all", xscale="log")
        row[0].set_ylabel(f"Weighted F1 (folds by {fold_unit})")
    return _add_legend(figure, "Method")


def _create_panels(
    row_count: int, column_count: int, aspect_ratio: float = 1
) -> tuple[Figure, Any]:
    size = aspect_ratio * PANEL_INCHES * column_count + 1.5, PANEL_INCHES * row_count + 0.3
    figure = Figure(size, layout="constrained")
    return figure, figure.subplots(row_count, column_count, squeeze=False)


def _add_legend(figure: Figure, title: str) -> Figure:
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), title=title, loc="outside right upper"
    )
    return figure
