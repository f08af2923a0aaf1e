"""From frames to stored evidence. Live capture and replay run the same steps."""
