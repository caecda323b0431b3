"""Opens a task, finds its runs and starts new ones: what the features share."""
