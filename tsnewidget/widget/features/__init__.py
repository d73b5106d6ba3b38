"""What a view can do with a map. Each feature is a plain object that is handed what it depends on."""
