"""A loopback stand-in for the providers, with scripted faults."""
