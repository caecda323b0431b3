"""The error review, drafted labels and corrections."""
