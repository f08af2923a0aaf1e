"""Events: spells of wet minutes, and what fell in each."""

PARTICLE_COLUMNS = ("snowflakes", "graupel", "unclassified")
SIGHTING_COLUMNS = ("snowflake_sightings", "graupel_sightings", "unclassified_sightings")
