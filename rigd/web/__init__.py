"""The page: watch the rig, browse events, and teach the model this camera's snow."""
