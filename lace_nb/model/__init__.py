"""`Lace`, with its state, saving, edits and views."""
