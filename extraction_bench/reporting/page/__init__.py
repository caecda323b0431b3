"""results.html: one file that loads nothing from elsewhere."""
