"""Faults in a task's own documents and labels."""
