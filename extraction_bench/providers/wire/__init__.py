"""The four wire formats. What only one provider needs is a subclass in `vendors/`."""
