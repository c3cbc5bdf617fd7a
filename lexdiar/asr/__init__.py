"""Whisper: checkpoints, the encoder, the decoder and word timing."""

FRAMES_PER_SECOND = 50  # of the encoder's hidden states
HEAD_DIM = 64  # the same in every Whisper model
