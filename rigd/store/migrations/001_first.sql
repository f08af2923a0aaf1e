CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    fingerprint TEXT UNIQUE,
    settings TEXT NOT NULL,
    model TEXT NOT NULL,
    version TEXT NOT NULL,
    pixel_mm REAL NOT NULL,
    depth_mm REAL NOT NULL,
    started_us INTEGER NOT NULL,
    next_frame INTEGER NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE minutes (
    time_us INTEGER NOT NULL,
    run_id INTEGER NOT NULL REFERENCES runs,
    frames INTEGER NOT NULL,
    unusable INTEGER NOT NULL,
    dropped INTEGER NOT NULL,
    first_us INTEGER NOT NULL,
    last_us INTEGER NOT NULL,
    observed_us INTEGER NOT NULL,
    tallied INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (time_us, run_id)
) WITHOUT ROWID;
CREATE INDEX minutes_to_tally ON minutes (time_us) WHERE tallied = 0;

CREATE TABLE particles (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES runs,
    frame INTEGER NOT NULL,
    time_us INTEGER NOT NULL,
    x INTEGER NOT NULL,
    y INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    pixel_count INTEGER NOT NULL,
    area_mm2 REAL NOT NULL,
    max_dimension_mm REAL NOT NULL,
    volume_m3 REAL NOT NULL,
    sharpness REAL NOT NULL,
    flags INTEGER NOT NULL,
    label TEXT NOT NULL,
    confidence REAL NOT NULL,
    track INTEGER NOT NULL,
    step INTEGER NOT NULL,
    fall_speed_m_s REAL
);
CREATE INDEX particles_by_time ON particles (time_us);

CREATE TABLE crops (
    particle_id INTEGER PRIMARY KEY REFERENCES particles,
    x INTEGER NOT NULL,
    y INTEGER NOT NULL,
    png BLOB NOT NULL
);

CREATE TABLE reviews (
    particle_id INTEGER PRIMARY KEY REFERENCES particles,
    label TEXT NOT NULL CHECK (label IN ('snowflake', 'graupel', 'unusable')),
    queue TEXT NOT NULL CHECK (queue IN ('uncertain', 'random')),
    time_us INTEGER NOT NULL
);

CREATE TABLE outages (
    run_id INTEGER NOT NULL REFERENCES runs,
    start_us INTEGER NOT NULL,
    end_us INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (start_us, run_id)
) WITHOUT ROWID;

CREATE TABLE model_changes (
    id INTEGER PRIMARY KEY,
    time_us INTEGER NOT NULL,
    model TEXT NOT NULL,
    first_particle_id INTEGER NOT NULL,
    last_particle_id INTEGER
);

CREATE TABLE watched_files (
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;

-- A roll-up of particles and reviews, for each minute that has sightings. To rebuild it, set
-- minutes.tallied to 0.
CREATE TABLE tallies (
    time_us INTEGER PRIMARY KEY,
    first_us INTEGER NOT NULL,
    last_us INTEGER NOT NULL,
    snowflakes INTEGER NOT NULL,
    graupel INTEGER NOT NULL,
    unclassified INTEGER NOT NULL,
    snowflake_sightings INTEGER NOT NULL,
    graupel_sightings INTEGER NOT NULL,
    unclassified_sightings INTEGER NOT NULL,
    overlapped_sightings INTEGER NOT NULL,
    cells BLOB NOT NULL
);
