"""Ruling a stretch of time out, and letting it count again. No evidence is touched."""

from sqlalchemy import delete, insert

from rigd.errors import RigdError
from rigd.store.database import Database
from rigd.store.exclusions import Exclusion
from rigd.store.tables import exclusions
from rigd.store.tally import catch_up, invalidate
from rigd.times import Span

LONGEST_REASON = 500


def exclude(database: Database, span: Span, reason: str) -> Exclusion:
    reason = " ".join(reason.encode(errors="replace").decode().split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise RigdError(f"give a reason of up to {LONGEST_REASON} characters, such as cleaning")
    added = insert(exclusions).values(**span._asdict(), reason=reason).returning(exclusions)
    with database.write() as connection:
        exclusion = Exclusion._make(connection.execute(added).one())
        invalidate(connection, *span)
    catch_up(database, span)
    return exclusion


def restore(database: Database, number: int) -> Exclusion:
    removed = delete(exclusions).where(exclusions.c.id == number).returning(exclusions)
    with database.write() as connection:
        if not (0 < number < 2**63 and (row := connection.execute(removed).first())):
            raise RigdError(f"there is no exclusion {number}: `rigd exclude` lists them")
        span = Span(row.since_us, row.until_us)
        invalidate(connection, *span)
    catch_up(database, span)
    return Exclusion(*row)
