"""The flags that say where the store is, and the flag for an idempotency key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from connector.store.config import StoreConfig, default_data_dir


def location_options() -> list[click.Parameter]:
    return [
        click.Option(
            ["--data-dir"],
            type=click.Path(file_okay=False, path_type=Path),
            metavar="DIR",
            envvar="A2A_CONNECTOR_DATA_DIR",
            help="The folder of the store. The default is the service's.",
        ),
        click.Option(
            ["--database-url"],
            metavar="URL",
            envvar="A2A_CONNECTOR_DATABASE_URL",
            help="The store's PostgreSQL database, in place of SQLite.",
        ),
    ]


def with_store_flags(command: click.Command) -> click.Command:
    key_help = "The same command with the same key sends nothing twice, and prints the first result."
    command.params += [click.Option(["--idempotency-key"], metavar="KEY", help=key_help), *location_options()]
    return command


def store_config(flags: Mapping[str, Any]) -> StoreConfig:
    return StoreConfig(flags.get("data_dir") or default_data_dir(), flags.get("database_url") or None)
