"""Runs the command line as `python -m connector.cli`."""

from connector.cli import main

main(prog_name="a2a-connector")
