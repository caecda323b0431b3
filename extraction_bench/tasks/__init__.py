"""Tasks and documents, and the readers of users' files."""
