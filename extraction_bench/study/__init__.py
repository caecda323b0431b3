"""The reliability study: its runs, what they show, and which flags follow from that."""
