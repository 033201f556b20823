"""Makes a new database, or brings an older one up to today's format."""

from collections.abc import Callable

import sqlalchemy as sa

from connector.errors import ConnectorError
from connector.store import tables
from connector.store.config import StoreConfig
from connector.store.encryption import Cipher
from connector.store.keyring import UserKey, create_keyring, find_key


def _to_format_2(connection: sa.Connection, key: UserKey) -> None:
    """Format 1 made its digests with the user's key. That key stays the digest key, so that they still match."""
    create_keyring(connection, key, digest_key=key.secret)


_MIGRATIONS: dict[int, Callable[[sa.Connection, UserKey], None]] = {2: _to_format_2}
"""What each format does to the rows of the one before. New tables, columns and indexes need no entry."""


def migrate(connection: sa.Connection, config: StoreConfig) -> Cipher:
    """Runs in one transaction, and gives the store's cipher. A wrong key or a newer format changes nothing."""
    if connection.dialect.name == "postgresql" and not sa.inspect(connection).has_schema(tables.SCHEMA):
        connection.execute(sa.schema.CreateSchema(tables.SCHEMA))
    tables.store.create(connection, checkfirst=True)
    stored = connection.execute(sa.select(tables.store.c.format, tables.store.c.key_check)).first()
    if stored and stored.format > tables.FORMAT:
        cause = f"The store has format {stored.format}, and this release reads up to {tables.FORMAT}"
        raise ConnectorError("conflict", cause, "Run the newer release that wrote it.")
    key = find_key(config, stored.key_check if stored else None)
    _add_missing(connection)
    if stored is None:
        connection.execute(tables.store.insert().values(format=tables.FORMAT, key_check=key.check))
        create_keyring(connection, key)
    else:
        for number in range(stored.format + 1, tables.FORMAT + 1):
            _MIGRATIONS[number](connection, key)
            connection.execute(tables.store.update().values(format=number))
    return key.unwrap(connection.execute(sa.select(tables.store.c.keyring)).scalar_one())


def _add_missing(connection: sa.Connection) -> None:
    """A column that is added to an existing table must be nullable, or have a `server_default`."""
    schema = connection.schema_for_object(tables.store)
    found = {name: columns for (_, name), columns in sa.inspect(connection).get_multi_columns(schema).items()}
    for table in tables.metadata.sorted_tables:
        if table.name not in found:
            table.create(connection)
            continue
        for column in table.columns:
            if all(column.name != one["name"] for one in found[table.name]):
                definition = sa.schema.CreateColumn(column).compile(connection)
                name = f"{schema}.{table.name}" if schema else table.name
                connection.exec_driver_sql(f"ALTER TABLE {name} ADD COLUMN {definition}")
        for index in table.indexes:
            index.create(connection, checkfirst=True)
