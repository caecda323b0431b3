"""Wire formats as pure functions, prices and keys."""
