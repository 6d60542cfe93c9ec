"""The model as a value, and learning and edits that make the next one."""
