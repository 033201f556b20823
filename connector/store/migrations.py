"""Makes a new database, or brings an older one up to today's format."""

import json
from collections.abc import Callable

import sqlalchemy as sa

from connector.errors import ConnectorError
from connector.store import tables
from connector.store.config import StoreConfig
from connector.store.database import insert_for
from connector.store.encryption import Cipher
from connector.store.keyring import UserKey, create_keyring, find_key


def _to_format_2(connection: sa.Connection, key: UserKey) -> None:
    """Format 1 made its digests with the user's key. That key stays the digest key, so that they still match."""
    create_keyring(connection, key, digest_key=key.secret)
    _move_checkpoints(connection, key.unwrap(connection.execute(sa.select(tables.store.c.keyring)).scalar_one()))


def _move_checkpoints(connection: sa.Connection, cipher: Cipher) -> None:
    """Format 1 kept each item's progress in DBOS events, named `claim/INDEX` and `outcome/INDEX`."""
    unfinished = sa.select(tables.executions.c.id).where(tables.executions.c.finished_at.is_(None))
    connection.execute(tables.jobs.insert().from_select(["id"], unfinished))
    schema = connection.schema_for_object(tables.store)
    if not sa.inspect(connection).has_table("workflow_events", schema):
        return
    events = sa.table("workflow_events", *map(sa.column, ("workflow_uuid", "key", "value")), schema=schema)
    names = sa.select(events.c.workflow_uuid, events.c.key).where(events.c.workflow_uuid.in_(unfinished))
    for execution_id, name in connection.execute(names).all():  # the values are read one by one, as they may be large
        event = sa.select(events.c.value).filter_by(workflow_uuid=execution_id, key=name)
        column, _, index = name.partition("/")
        moved = {column: cipher.encrypt(cipher.decrypt(json.loads(connection.execute(event).scalar_one())))}
        insert = insert_for(connection.dialect.name, tables.items).values(
            job=execution_id, step="", item=int(index), **moved
        )
        connection.execute(insert.on_conflict_do_update(index_elements=list(tables.items.primary_key), set_=moved))
    connection.execute(events.delete())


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
