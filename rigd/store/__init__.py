"""The database. All of rigd's SQL is here."""
