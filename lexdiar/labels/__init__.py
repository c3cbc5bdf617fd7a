"""The user's annotations: speaker labels, text corrections and episode metadata."""
