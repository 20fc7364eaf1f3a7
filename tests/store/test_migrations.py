import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from veneer_macros.errors import SetupError
from veneer_macros.store import migrations, schema
from veneer_macros.store.store import Store


def test_the_migrations_build_the_schema_that_new_stores_get():
    with create_engine("sqlite://").begin() as connection:
        migrations.upgrade(connection)
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "newer Veneer"),
        ("DROP TABLE alembic_version", "another program"),
    ],
)
def test_a_store_that_is_not_for_this_release_is_refused_untouched(tmp_path, change, cause):
    path = tmp_path / "store.db"
    Store(str(path)).close()
    with closing(sqlite3.connect(path, isolation_level=None)) as raw:
        raw.execute(change)
    before = path.read_bytes()
    with pytest.raises(SetupError, match=cause):
        Store(str(path))
    assert path.read_bytes() == before


def test_only_its_owner_can_read_a_store(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path}/store.db")):
        assert {path.stat().st_mode & 0o077 for path in tmp_path.iterdir()} == {0}
