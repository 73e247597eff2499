"""PERSONAL.md and the notes: a git remote, and the changes it does not have yet."""
