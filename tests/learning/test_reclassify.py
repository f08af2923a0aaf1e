from dataclasses import replace

import pytest

from rigd.classifier.model import load_model
from rigd.errors import RigdError
from rigd.learning import reclassify as job
from rigd.learning.reclassify import Outcome, reclassify
from rigd.store.database import Database
from rigd.store.tally import read_tallies
from rigd.times import Span

# The test runner has threads of its own; the command has none when it forks.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

LABELS = "SELECT id, label FROM particles ORDER BY id"
CHANGES = "SELECT first_particle_id, last_particle_id FROM model_changes WHERE model = 'contrary'"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(job, "BATCH_IDS", 20)


@pytest.fixture(scope="module")
def contrary():
    shipped = load_model()
    return replace(shipped, calibration=-shipped.calibration, size_exponents={}, name="contrary")


def tallies(db):
    with Database(db).read() as connection:
        return read_tallies(connection).minutes.tobytes()


def test_stored_descriptors_give_the_live_answers_with_or_without_crops(db, sql):
    answers = "SELECT label, confidence, likelihoods FROM particles"
    live = sql(answers)
    sql("DELETE FROM crops WHERE particle_id % 2")
    sql("UPDATE particles SET label = '', confidence = 0, likelihoods = NULL")
    reclassify(Database(db), replace(load_model(), name="renamed"))
    assert sql(answers) == [(label, pytest.approx(sure), logs) for label, sure, logs in live]


def test_rows_without_descriptors_get_nearly_the_live_labels_from_their_crops(db, sql):
    sql("UPDATE particles SET descriptor = NULL WHERE id > 30")
    outcome = reclassify(Database(db), replace(load_model(), name="renamed"))
    assert outcome.changed + outcome.unmeasurable < 0.05 * outcome.relabelled


def test_labels_and_counts_change_but_reviews_do_not(db, sql, contrary):
    sql("INSERT INTO reviews VALUES (3, 'graupel', 'random', 1)")
    before, counted = sql(LABELS), tallies(db)
    outcome = reclassify(Database(db), contrary)
    assert outcome.changed == len(set(sql(LABELS)) - set(before)) > 0.9 * len(before)
    assert sql("SELECT * FROM reviews") == [(3, "graupel", "random", 1)]
    assert sql(CHANGES) == [(1, len(before))]
    assert sql("SELECT min(tallied) FROM minutes") == [(1,)]
    rolled_up = tallies(db)
    sql("UPDATE minutes SET tallied = 0")
    assert counted != rolled_up == tallies(db)


def test_an_interrupted_job_resumes_where_it_stopped(db, sql, contrary):
    def interrupted(batches, doing):
        yield from batches[:2]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reclassify(Database(db), contrary, progress=interrupted)
    assert sql(CHANGES) == [(1, 40)]
    rest = reclassify(Database(db), contrary)
    assert rest.relabelled + rest.unmeasurable == len(sql(LABELS)) - 40
    assert reclassify(Database(db), contrary) == Outcome()


def test_going_back_redoes_only_what_the_other_model_labelled(db, sql, contrary):
    times_us = [time_us for (time_us,) in sql("SELECT time_us FROM particles")]
    span = Span(times_us[30], times_us[70])
    inside = sum(span.since_us <= time_us < span.until_us for time_us in times_us)
    for outcome in (
        reclassify(Database(db), contrary, span),
        reclassify(Database(db), load_model()),
    ):
        assert outcome.relabelled + outcome.unmeasurable == inside


def test_missing_and_damaged_crops_keep_their_labels(db, sql, contrary):
    sql("UPDATE particles SET descriptor = NULL")
    sql("DELETE FROM crops WHERE particle_id < 5 OR particle_id BETWEEN 10 AND 50")
    sql("UPDATE crops SET png = x'00' WHERE particle_id = 60")
    before = sql(LABELS)
    assert reclassify(Database(db), contrary).unmeasurable >= 1
    assert {*before[:4], *before[9:50], before[59]} <= set(sql(LABELS))
    assert sql(CHANGES) == [(5, 9), (51, len(before))]


def test_each_batch_is_committed_before_the_next_and_no_lock_is_kept(db, sql, contrary):
    """That a writer which waits gets the next turn is tested in tests/store/test_turns.py."""

    def watched(batches, doing):
        for batch in batches:
            yield batch
            with Database(db, wait_s=0).write():
                done.append((sql(CHANGES), batch))

    done = []
    reclassify(Database(db), contrary, progress=watched)
    assert len(done) > 3
    assert all(changes == [(1, batch[-1])] for changes, batch in done)


def test_a_model_for_a_far_scale_changes_nothing(db, sql, contrary):
    before = sql(LABELS)
    with pytest.raises(RigdError, match="too far"):
        reclassify(Database(db), replace(contrary, pixel_mm=1))
    assert sql(LABELS) == before


def test_an_empty_database_has_nothing_to_do(tmp_path, contrary):
    assert reclassify(Database(tmp_path / "new.db", create=True), contrary) == Outcome()
