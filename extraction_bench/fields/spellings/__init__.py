"""How numbers, currencies, dates, times and names are written. Nothing here knows a field."""
