"""How the rig is doing, and whether it could work."""
