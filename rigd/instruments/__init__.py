"""Gauge, radar and weather-station files, read as readings over intervals of time."""
