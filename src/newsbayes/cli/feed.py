"""The command that hands the classes back."""

import typer

commands = typer.Typer()
