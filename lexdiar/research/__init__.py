"""Experiments on what speech models' hidden states encode about words, tone and speakers."""

RESULTS_VERSION = 2  # Part of each result's cache key. Increment it when results change.
DEFAULT_CACHE_DIRECTORY = ".lexdiar-research"
FOLD_COUNT = 5

# The papers' checkpoints and settings.
WORD_MODEL = "facebook/hubert-base-ls960"
TONE_MODELS = {"mandarin": "TencentGameMate/chinese-hubert-base", "yoruba": "ajesujoba/AfriHuBERT"}
PAPER_LAYER = 9
CODEBOOK_SIZES = (25, 50, 100, 200, 500, 1000)  # Each is the total over a quantizer's codebooks.
