"""What meteorologists take away: tables, netCDF, plots and fits to their own series."""
