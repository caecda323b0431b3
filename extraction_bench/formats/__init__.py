"""A file to text or rows. Nothing here knows a task."""
