"""Brings a store up to this release's format. Alembic is imported only when one is behind."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from veneer_macros.errors import SetupError
from veneer_macros.store import schema

_stamp = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def prepare(connection: Connection, place: str) -> None:
    """Runs inside the transaction that holds the store's write lock."""
    tables = inspect(connection).get_table_names()
    if not tables:
        schema.metadata.create_all(connection, checkfirst=False)
        _stamp.create(connection)
        connection.execute(_stamp.insert().values(version_num=schema.REVISION))
        return
    revision = connection.scalar(select(_stamp.c.version_num)) if _stamp.name in tables else None
    if revision is None or schema.journal.name not in tables:
        raise SetupError(f"{place} is another program's database. Give Veneer a path of its own.")
    if revision > schema.REVISION:
        raise SetupError(f"{place} was written by a newer Veneer, and was left untouched. Upgrade Veneer to open it.")
    if revision < schema.REVISION:
        upgrade(connection)


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
