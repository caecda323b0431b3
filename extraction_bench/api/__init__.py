"""The operations behind the commands. The public ones are exported by the top package."""
