"""What meteorologists take away: tables and netCDF."""
