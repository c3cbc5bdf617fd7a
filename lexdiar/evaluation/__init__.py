"""Cross-validation of speaker identification: folds, recipes and reports."""

RECIPES = {
    "default": "what `train` does",
    "baseline": "the paper's SVM, on clips padded to 30 s",
    "features": "that SVM, on each line's own frames",
    "residual": "the same, with the words taken out",
    "text": "the words alone",
}
