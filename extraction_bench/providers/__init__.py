"""Models, their prices and keys, and their requests and replies. Nothing here opens a socket."""
