"""Reading labels and predictions."""
