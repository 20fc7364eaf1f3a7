"""Sends prepared statements to PostgreSQL together, in libpq's pipeline mode, and waits once for all their rows.

psycopg's own `pipeline()` writes each statement apart, and a last message after the sync. Either leaves the server
waiting with its idle timeouts off, so a process that froze then would keep its locks and leases from a standby.
"""

from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg import generators
from psycopg.abc import PQGen
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.pq.abc import PGresult

from veneer_macros.store.runner import Rows
from veneer_macros.store.statements import Row

_SEVERITY = DiagnosticField.SEVERITY_NONLOCALIZED


class Pipeline:
    def __init__(self, raw: psycopg.Connection[Any]) -> None:
        self._raw = raw
        raw.prepare_threshold = None  # or psycopg would drop these statements along with its own, at a rollback
        self._transformer = Transformer(raw)
        self._names: dict[str, bytes] = {}  # of the statements that the server has prepared

    def run(self, statements: Sequence[tuple[str, Row]]) -> list[Rows]:
        """Give each statement's rows. One that fails stops the rest."""
        dump = self._transformer.dump_sequence
        dumped = [(sql, dump(values, [PyFormat.TEXT] * len(values))) for sql, values in statements]
        try:
            results = self._raw.wait(self._exchange(dumped))
        except BaseException:
            self._raw.close()  # it is in the middle of the exchange
            raise
        for result in results:
            if result.status == ExecStatus.FATAL_ERROR:
                raise error_from_result(result)
        return [self._rows_in(result) for result in results]

    def _exchange(self, statements: Sequence[tuple[str, Sequence[Any]]]) -> PQGen[list[PGresult]]:
        connection, names = self._raw.pgconn, self._names
        new: dict[str, bytes] = {}
        preparing: list[str | None] = []  # for each result to come
        connection.enter_pipeline_mode()
        for sql, values in statements:
            if sql not in names and sql not in new:
                new[sql] = b"veneer%d" % (len(names) + len(new))
                connection.send_prepare(new[sql], sql.encode())
                preparing.append(sql)
            connection.send_query_prepared(names.get(sql) or new[sql], values)
            preparing.append(None)
        connection.pipeline_sync()
        yield from generators.send(connection)
        results = []
        for prepared in preparing:
            result, *_ = yield from generators.fetch_many(connection)
            if prepared and result.status == ExecStatus.COMMAND_OK:
                names[prepared] = new[prepared]
            else:
                results.append(result)
            if result.status == ExecStatus.FATAL_ERROR and result.error_field(_SEVERITY) != b"ERROR":
                raise error_from_result(result)  # the server has hung up
        yield from generators.fetch_many(connection)  # the sync's
        connection.exit_pipeline_mode()
        return results

    def _rows_in(self, result: PGresult) -> Rows:
        if not result.ntuples:
            return ()
        self._transformer.set_pgresult(result)
        return self._transformer.load_rows(0, result.ntuples, tuple)
