"""From records to tallies."""
