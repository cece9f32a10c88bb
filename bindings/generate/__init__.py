"""Turns the table of MPI's functions into bindings. bindings/README.md describes the table."""
