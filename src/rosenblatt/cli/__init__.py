"""The command line. Numerical libraries are imported inside each command, to start fast."""
