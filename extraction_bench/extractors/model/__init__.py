"""A model as an extractor: the prompt, repair and recovery."""
