"""Racing: ask in growing rounds, and stop paying for runs that cannot be the choice."""
