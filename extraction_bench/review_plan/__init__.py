"""Which values can be accepted unread, and the tested bound on how many of those are right."""
