"""Whatever turns a document into an answer: a model, a program, a predictions file."""
